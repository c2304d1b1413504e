import type { Vec3 } from '../../../protocol/geometry.js'
import { at } from '../packed.js'
import { set } from '../vector.js'

const AXES = 3
/** The share of old evidence that each new example leaves. */
const KEPT = 0.988
/** Each axis also learns this much from all three, so that a quiet one is not caught unprepared. */
const SHARED = 0.05
/** The pull toward the prior: strong for the first few examples, then only enough to keep the solution stable. */
const EARLY_RIDGE = 150
const LEAST_RIDGE = 1e-4
/** Without this, a feature that has only ever been faint could take a huge weight, and one day be loud. */
const FAINT_RIDGE = 3e-6
/** Solving costs as much as several examples, so it waits for a few, and for more if no forecast is wanted. */
const LEAST_EXAMPLES_PER_SOLVE = 4
const MOST_EXAMPLES_PER_SOLVE = 12

export const MAX_FEATURES = 9
const system = new Float64Array(MAX_FEATURES * (MAX_FEATURES + 2))

/**
 * Online ridge regression from a list of feature vectors to two vectors, with weights of its own for each
 * axis. Features are packed as x, y, z in turn; weights as two for each feature.
 */
export class Regression {
  /** For each axis and feature, a row of the normal equations: the upper triangle, then both right-hand sides. */
  private readonly sums: Float64Array
  private readonly weights: Float64Array
  private examples = 0
  private solvedAt = 0

  /** `prior` has the weights to start from, for at least `size` features. */
  constructor(
    private readonly size: number,
    private readonly prior: Float64Array,
  ) {
    this.sums = new Float64Array(AXES * size * (size + 2))
    this.weights = new Float64Array(AXES * 2 * size)
    for (let axis = 0; axis < AXES; axis++) this.weights.set(prior.subarray(0, 2 * size), axis * 2 * size)
  }

  /** `targets` holds the two vectors that the features at `offset` should have given. */
  learn(features: Float64Array, offset: number, targets: Float64Array, importance: number): void {
    const { size, sums } = this
    for (let axis = 0; axis < AXES; axis++) {
      for (let i = 0; i < size; i++) {
        const row = (axis * size + i) * (size + 2)
        const weighted = importance * at(features, offset + AXES * i + axis)
        for (let j = i; j < size; j++) {
          sums[row + j] = KEPT * at(sums, row + j) + weighted * at(features, offset + AXES * j + axis)
        }
        sums[row + size] = KEPT * at(sums, row + size) + weighted * at(targets, axis)
        sums[row + size + 1] = KEPT * at(sums, row + size + 1) + weighted * at(targets, AXES + axis)
      }
    }
    this.examples += 1
    if (this.examples >= this.solvedAt + MOST_EXAMPLES_PER_SOLVE) this.refresh()
  }

  /** Brings the weights up to date with what has been learnt. */
  refresh(): void {
    if (this.examples < this.solvedAt + LEAST_EXAMPLES_PER_SOLVE) return
    this.solvedAt = this.examples
    for (let axis = 0; axis < AXES; axis++) {
      this.gather(axis)
      this.solve(axis)
    }
  }

  apply(out: Vec3, output: 0 | 1, features: Float64Array, offset: number): Vec3 {
    const { size, weights } = this
    let x = 0
    let y = 0
    let z = 0
    for (let i = 0; i < size; i++) {
      x += at(weights, 2 * i + output) * at(features, offset + AXES * i)
      y += at(weights, 2 * (size + i) + output) * at(features, offset + AXES * i + 1)
      z += at(weights, 2 * (2 * size + i) + output) * at(features, offset + AXES * i + 2)
    }
    return set(out, x, y, z)
  }

  private gather(axis: number): void {
    const { size, sums, prior } = this
    const width = size + 2
    const block = size * width
    const ridge = LEAST_RIDGE + EARLY_RIDGE / this.examples ** 2
    for (let i = 0; i < size; i++) {
      const row = i * width
      for (let cell = row + i; cell < row + width; cell++) {
        const all = at(sums, cell) + at(sums, block + cell) + at(sums, 2 * block + cell)
        system[cell] = at(sums, axis * block + cell) + SHARED * all
      }
    }
    let strongest = 0
    for (let i = 0; i < size; i++) strongest = Math.max(strongest, at(system, i * width + i))
    for (let i = 0; i < size; i++) {
      const row = i * width
      const pull = ridge * at(system, row + i) + FAINT_RIDGE * strongest + Number.EPSILON
      system[row + i] = at(system, row + i) + pull
      system[row + size] = at(system, row + size) + pull * at(prior, 2 * i)
      system[row + size + 1] = at(system, row + size + 1) + pull * at(prior, 2 * i + 1)
    }
  }

  /** Gaussian elimination. The system is symmetric and positive definite, so its upper triangle will do. */
  private solve(axis: number): void {
    const { size, weights } = this
    const width = size + 2
    for (let pivot = 0; pivot < size; pivot++) {
      const top = pivot * width
      for (let i = pivot + 1; i < size; i++) {
        const factor = at(system, top + i) / at(system, top + pivot)
        for (let j = i; j < width; j++)
          system[i * width + j] = at(system, i * width + j) - factor * at(system, top + j)
      }
    }
    const first = 2 * axis * size
    for (let output = 0; output < 2; output++) {
      for (let i = size - 1; i >= 0; i--) {
        let rest = at(system, i * width + size + output)
        for (let j = i + 1; j < size; j++)
          rest -= at(system, i * width + j) * at(weights, first + 2 * j + output)
        weights[first + 2 * i + output] = rest / at(system, i * width + i)
      }
    }
  }
}
