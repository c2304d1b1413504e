import { createRandom } from '../random.js'

/** Seeded choices. */
export class Dice {
  private readonly random: () => number

  constructor(seed: string) {
    this.random = createRandom(seed)
  }

  chance(probability: number): boolean {
    return this.random() < probability
  }

  between(least: number, most: number): number {
    return least + this.random() * (most - least)
  }

  below(count: number): number {
    return Math.floor(this.random() * count)
  }

  pick<Item>(items: Iterable<Item>): Item | undefined {
    const list = [...items]
    return list[this.below(list.length)]
  }
}
