/** A point or a rate. Right-handed, y up; three.js and Rapier vectors fit as they are. */
export interface Vec3 {
  x: number
  y: number
  z: number
}

/** A rotation from body axes to world axes. */
export interface Quat {
  x: number
  y: number
  z: number
  w: number
}
