import { fileError } from './file-error.js'

type Track = { time: number; position: [number, number, number] }[]

/** In degrees this is over 400 m/s. In metres it is 4 mm/s, slower than anything that one would send. */
const MAX_DEGREES_PER_S = 0.004
/** Around latitude and longitude 0 there is only sea, and most scenes have their origin. */
const OPEN_SEA_DEG = 2

export function checkPlace(longitude: number, latitude: number, fileName: string, line: number): void {
  if (Math.abs(latitude) <= 90 && Math.abs(longitude) <= 360) return
  const cause = `latitude ${latitude} and longitude ${longitude} are not a place; write them in decimal degrees`
  throw fileError(fileName, line, cause)
}

/** Map programs export degrees as X and Y. Taken for metres, they creep. `tracks` are in order of time. */
export function looksLikeDegrees(tracks: Track[], otherAxis: 1 | 2, secondsPerUnit: number): boolean {
  const speeds: number[] = []
  for (const samples of tracks) {
    for (const [index, { time, position }] of samples.entries()) {
      const sizes = [Math.abs(position[0]), Math.abs(position[otherAxis])]
      if (Math.min(...sizes) > 90 || Math.max(...sizes) > 360 || Math.max(...sizes) < OPEN_SEA_DEG)
        return false
      const before = samples[index - 1]
      if (!before || before.time === time) continue
      const step = Math.hypot(
        position[0] - before.position[0],
        position[otherAxis] - before.position[otherAxis],
      )
      if (step > 0) speeds.push(step / (time - before.time) / secondsPerUnit)
    }
  }
  // Not the fastest step, which may be a receiver's glitch; nor the median, which may be a rest.
  return (Float64Array.from(speeds).sort()[Math.floor(0.95 * speeds.length)] ?? Infinity) < MAX_DEGREES_PER_S
}
