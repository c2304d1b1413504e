// What both sides of the comparison share.
export const PLAYERS = 8
export const FRAME_MS = 1000 / 60
/** A prime, so that acts fall on every phase of a tick or a patch. */
export const FRAMES_PER_ACT = 13
const SPEED = 4
const TURNS_PER_S = 1.5

/** By act: how long each one took to show, in ms. */
export class Timings extends Map<string, number[]> {
  add(act: string, ms: number): void {
    if (!this.has(act)) this.set(act, [])
    this.get(act)?.push(ms)
  }
}

/** Returns a function that gives a player's place in each next frame. */
export function walker(random: () => number): () => { x: number; y: number; z: number } {
  let [x, z, heading] = [20 * random(), 20 * random(), 0]
  return () => {
    if (random() < (TURNS_PER_S * FRAME_MS) / 1000) heading = 2 * Math.PI * random()
    x += (SPEED * Math.sin(heading) * FRAME_MS) / 1000
    z += (SPEED * Math.cos(heading) * FRAME_MS) / 1000
    return { x, y: 0, z }
  }
}
