import type { Vec3 } from 'reckon-mesh'

type Wave = [amplitudeM: number, radiansPerS: number]

const SPEED = 5
const SURGES: Wave[] = [
  [1.6, 1.1],
  [0.3, 3.1],
]
const SWERVES: Wave[] = [
  [1.1, 1.9],
  [0.45, 4.3],
]

/** The true motion: a slalom along x that speeds up and slows down, and never repeats. */
export function courseAt(timeS: number): { position: Vec3; velocity: Vec3 } {
  const offset = (waves: Wave[]): number =>
    waves.reduce((sum, [size, rate]) => sum + size * Math.sin(rate * timeS), 0)
  const slope = (waves: Wave[]): number =>
    waves.reduce((sum, [size, rate]) => sum + size * rate * Math.cos(rate * timeS), 0)
  return {
    position: { x: SPEED * timeS + offset(SURGES), y: 0, z: offset(SWERVES) },
    velocity: { x: SPEED + slope(SURGES), y: 0, z: slope(SWERVES) },
  }
}

/** Where a camera that moves at the mean speed is. */
export function cameraXAt(timeS: number): number {
  return SPEED * timeS
}
