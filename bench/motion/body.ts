// The error of a body: the mean distance of three points, one on each of its axes at its radius, from their true places.
import { createQuaternion, rotate } from '../../peer/motion/quaternion.js'
import { add, createVector, distance } from '../../peer/motion/vector.js'
import { quaternionAt, vectorAt } from '../../sim/traces/resample.js'
import { type DrawnPath, SETTLING_FRAMES } from '../../sim/tuning/accuracy.js'

const [orientation, place, drawn, actual] = [
  createQuaternion(),
  createVector(),
  createVector(),
  createVector(),
]

/** `turned` has the orientations, if other paths than `placed` do. */
export function meanBodyErrorM(radiusM: number, placed: DrawnPath[], turned = placed): number {
  const points = [
    { x: radiusM, y: 0, z: 0 },
    { x: 0, y: radiusM, z: 0 },
    { x: 0, y: 0, z: radiusM },
  ]
  let sumM = 0
  let count = 0
  for (const [which, { positions, truth }] of placed.entries()) {
    const orientations = turned[which]?.orientations ?? []
    for (let index = SETTLING_FRAMES; index < truth.frameCount; index++) {
      if (Number.isNaN(positions[3 * index])) continue
      for (const point of points) {
        rotate(drawn, point, quaternionAt(orientation, orientations, index))
        add(drawn, drawn, vectorAt(place, positions, index))
        rotate(actual, point, quaternionAt(orientation, truth.orientations ?? [], index))
        sumM += distance(drawn, add(actual, actual, vectorAt(place, truth.positions, index)))
        count += 1
      }
    }
  }
  return sumM / count
}
