import type { Quat, Vec3 } from '../../protocol/geometry.js'

/** Where something is and how it moves. */
export interface Pose {
  position: Vec3
  /** Metres a second. */
  velocity: Vec3
  orientation: Quat
  /** Radians a second, about world axes, as Rapier gives it. */
  angularVelocity: Vec3
}

/** One sample of an entity's true motion. Rates that are left out are estimated. Values are copied. */
export interface MotionSample {
  /** In metres, or in the room's units if it has `unitsPerMetre`. */
  position: Vec3
  /** Worked out from the positions if left out. */
  velocity?: Vec3
  acceleration?: Vec3
  orientation?: Quat
  /** Radians a second, about world axes. */
  angularVelocity?: Vec3
  /** When this was true: the frame's or physics step's local time, on the scale of `performance.now()`. */
  timeMs?: number
}

/** A point or a rate in 2D. */
export interface Vec2 {
  x: number
  y: number
}

/** The same options in 2D: a missing z is 0, and `angle`, in radians about z, stands for the orientation. */
export type Planar<Options> = Omit<Options, 'position' | 'velocity' | 'acceleration' | 'orientation'> & {
  position: Vec2
  velocity?: Vec2
  acceleration?: Vec2
  angle?: number
}

/**
 * How a PDU is extrapolated. `auto` picks for each PDU. The numbers are the dead-reckoning algorithms of
 * IEEE 1278.1; rates are passed in world axes for those too.
 */
export type Predictor =
  | 'auto'
  | 'hold'
  | 'first-order'
  | 'second-order'
  | 'constant-turn'
  | 'decaying-acceleration'
  | 1
  | 2
  | 3
  | 4
  | 5
  | 6
  | 7
  | 8
  | 9

/** How a replica gets from where it is drawn onto a new prediction. */
export type Smoother = 'snap' | 'linear' | 'quadratic' | 'cubic' | 'shadow'

/**
 * A named set of defaults. `vehicle` is drawn now, by prediction. The others are drawn a little in the past, on
 * their true path: `character` for whatever stops dead, `pointer` for what is moved only by events, and `feed` for
 * sparse, noisy or late fixes.
 */
export type Preset = 'vehicle' | 'character' | 'pointer' | 'feed'

/** Why a PDU was sent. */
export type PduCause =
  'spawn' | 'position' | 'orientation' | 'heartbeat' | 'rest' | 'teleport' | 'key' | 'piggyback' | 'repair'

/** What the owner of an entity decides. */
export interface SendSettings {
  /** The position error that triggers a PDU, in metres or the room's units. Default 0.1 m. */
  threshold: number
  /** The orientation error that triggers a PDU, in radians. Default 3°, or with a `radius` what follows from that. */
  angleThreshold: number
  /**
   * How far the entity's surface is from its origin. With it and no `angleThreshold`, `threshold` bounds the error of
   * that surface, from moving and turning together, and the angle's own error stays within 15°. Default 0: unknown.
   */
  radius: number
  /** The longest time between an entity's PDUs. Default 8000; 100 gives a fixed 10 Hz. */
  heartbeatMs: number
  /**
   * For the presets that are drawn in the past: how long a PDU waits, so that one packet carries more of the path. It adds
   * to every peer's delay. Unless it is set: short for a few near peers, and longer for many or for far ones.
   */
  waitMs: number
  /** Default `auto`. */
  predictor: Predictor
}

/** What a node that draws a replica decides. */
export interface DrawSettings {
  /** Default `cubic`. */
  smoother: Smoother
  /** How long a correction takes. Unless it is set: from 100 to 300, as needed to keep it gentle. */
  blendMs: number
  /** Draws replicas exactly this far in the past. Unless it is set: 0 for `vehicle`, and adapted for the others. */
  drawDelayMs: number
  /** For the `shadow` smoother: how far behind the shadow to stay. Default 0. */
  phaseLagMs: number
  /** For the `shadow` smoother: the time to reach full speed. Default 0, no inertia. */
  inertiaMs: number
}

/** Settings that a room has, and that a kind or a single entity can override. All can change at any time. */
export interface MotionSettings extends SendSettings, DrawSettings {
  /** Default `vehicle`, or for a replica its owner's. Any other setting overrides the preset's own. */
  preset?: Preset
}
