// reckon-mesh/rapier. It imports nothing of Rapier, so it works with each of Rapier's 3D builds.
export type { ForceGains } from '../motion/force-law.js'
export type { RigidBodyLike, WorldLike } from './physics/body.js'
export { type Follower, type FollowOptions, followBySnapping, followWithForces } from './physics/follower.js'
export type { Grip, SettledMoment, SharedBody, ShareOptions } from './physics/shared-body.js'
export { type SharedPhysics, sharePhysics } from './physics/shared-physics.js'
