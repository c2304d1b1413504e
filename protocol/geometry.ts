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

// Vectors and quaternions whose fields can be written without allocating.
//
// V8 gives every `{ x, y, z }` literal in a program one hidden class. Once any of them has held something other
// than a number, as a schema's does, each number written to any of them is boxed anew. A constructor has a
// hidden class of its own, and with Object's prototype what it makes is still a plain object.

function plain<Args extends unknown[], T>(fill: (this: T, ...args: Args) => void): new (...args: Args) => T {
  fill.prototype = Object.prototype
  return fill as unknown as new (
    ...args: Args
  ) => T
}

export const Vector = plain(function (this: Vec3, x: number, y: number, z: number) {
  this.x = x
  this.y = y
  this.z = z
})

export const Quaternion = plain(function (this: Quat, x: number, y: number, z: number, w: number) {
  this.x = x
  this.y = y
  this.z = z
  this.w = w
})
