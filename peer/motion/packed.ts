// Numbers kept side by side in a typed array: one cache line for eight, where an object boxes each on its own.
import type { Vec3 } from '../../protocol/geometry.js'
import { set } from './vector.js'

/** Reads an index that is known to be in range. */
export function at(numbers: Float64Array, index: number): number {
  return numbers[index] as number
}

export function load(out: Vec3, numbers: Float64Array, index: number): Vec3 {
  return set(out, at(numbers, index), at(numbers, index + 1), at(numbers, index + 2))
}

export function store(numbers: Float64Array, index: number, vector: Readonly<Vec3>): void {
  numbers[index] = vector.x
  numbers[index + 1] = vector.y
  numbers[index + 2] = vector.z
}
