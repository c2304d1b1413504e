// Motion kept side by side in a typed array, for the code that runs on every entity in every frame. An object
// boxes each of its numbers on its own, and so does a call that passes one.
//
// The code that draws takes these names as local constants. V8 folds those, and reloads an import at every use.
import type { Quat, Vec3 } from '../../protocol/geometry.js'

/** Where each part of a packed state starts. */
export const TIME = 0
export const POSITION = 1
export const VELOCITY = 4
export const ACCELERATION = 7
export const SPIN = 10
export const ORIENTATION = 13
/** The index of its path predictor. */
export const PATH = 17
/** The seconds after which it eases to a stop. */
export const GOOD_FOR = 18
export const STATE_SIZE = 19

/** A block is freed with the last of its arrays, so it must not be large. */
const ARRAYS_PER_BLOCK = 32

/** Reads an index that is known to be in range. */
export function at(numbers: Float64Array, index: number): number {
  return numbers[index] as number
}

export function load(out: Vec3, numbers: Float64Array, index: number): Vec3 {
  out.x = numbers[index] as number
  out.y = numbers[index + 1] as number
  out.z = numbers[index + 2] as number
  return out
}

export function store(numbers: Float64Array, index: number, vector: Readonly<Vec3>): void {
  numbers[index] = vector.x
  numbers[index + 1] = vector.y
  numbers[index + 2] = vector.z
}

export function loadQuaternion(out: Quat, numbers: Float64Array, index: number): Quat {
  load(out, numbers, index)
  out.w = numbers[index + 3] as number
  return out
}

export function storeQuaternion(numbers: Float64Array, index: number, quaternion: Readonly<Quat>): void {
  store(numbers, index, quaternion)
  numbers[index + 3] = quaternion.w
}

/** Allocates numbers from shared blocks. Those of successive entities then lie side by side in memory. */
export function createPool(size: number): () => Float64Array {
  let block = new Float64Array(0)
  let used = 0
  return () => {
    if (used === block.length) {
      block = new Float64Array(size * ARRAYS_PER_BLOCK)
      used = 0
    }
    used += size
    return block.subarray(used - size, used)
  }
}
