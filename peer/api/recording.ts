import type { NodeId } from '../../protocol/signaling.js'
import type { Channels, Entity, EntityId } from './entity.js'
import type { MotionSample, MotionSettings, Preset } from './motion.js'
import type { TrafficStats } from './stats.js'

/** One node's figures for one second of room time. The counts are those of `room.stats()`, for that second. */
export interface TelemetryRow extends TrafficStats {
  nodeId: NodeId
  /** The node's name: its user's text, so never treat it as markup. */
  name: string
  /** The room time at which the row ends: a whole second, so that all nodes' rows line up. */
  timeMs: number
  /** About 1000, except in a node's first row and after a stall. Divide by it to get rates. */
  durationMs: number
  /** The position threshold in force on that node, in metres: that of its oldest entity which is not persistent. */
  threshold: number
  /** The mean distance between the node's own entities and what peers are told of them. */
  meanErrorM: number
  /** How many entities the node owns. */
  entityCount: number
  peerCount: number
}

/** What `room.on` reports for charts and recordings. */
export interface RecordingEvents {
  /** Once a second for this node, and for each peer that has `telemetry` on. */
  telemetry: TelemetryRow
  /** An owned entity was spawned, moved or teleported. `timeMs` is room time, and `sample.timeMs` local, as it was passed. */
  move: {
    entity: Entity<string, unknown>
    sample: Readonly<MotionSample & { coast?: boolean }>
    /** Whose frame the sample is in, if it is attached: an entity's id, or `#` and a world object's key. */
    parentId?: string
    timeMs: number
    teleport: boolean
  }
  /** A channel of an owned entity was set, at this room time. The scale is `scale.x`, `scale.y` and `scale.z`. */
  channel: {
    entity: Entity<string, unknown>
    name: string
    value: Channels[string]
    threshold: number
    timeMs: number
  }
}

/** A stretch of samples in which an entity was attached, with its motion in the parent's frame. */
export interface RecordedRide {
  /** An entity's id, or `#` and a world object's key. */
  parentId: string
  /** The index of its first sample. */
  start: number
  positions: number[]
  velocities: number[]
  orientations: number[]
}

/** The changes of one channel. The scale is `scale.x`, `scale.y` and `scale.z`. */
export interface RecordedChannel {
  name: string
  /** Of a number that was set while it was recorded. */
  threshold?: number
  /** Room time, rising. */
  timesMs: number[]
  values: Channels[string][]
}

/** The settings that decided what an entity sent, from a room time on. The threshold is in metres. */
export interface RecordedSettings
  extends Pick<MotionSettings, 'threshold' | 'angleThreshold' | 'predictor' | 'heartbeatMs'> {
  timeMs: number
}

/** The true motion of one owned entity, in metres and in the world. The arrays are flat: x, y, z (and w) for each sample in turn. */
export interface RecordedMotion {
  id: EntityId
  kind: string
  /** The preset that it had last. A recording may have none. */
  preset?: Preset
  /** Room time, rising. */
  timesMs: number[]
  positions: number[]
  /** Present if every move gave one. */
  velocities?: number[]
  /** Present if any move gave one. */
  orientations?: number[]
  /** The indices of the samples that were reached by a teleport. */
  teleports: number[]
  /** True if it was spawned to coast between moves. Otherwise a pause in the samples is a rest. */
  coast?: boolean
  /** In order, if it was ever attached. */
  rides?: RecordedRide[]
  channels?: RecordedChannel[]
  /** As they were at the start, and at each row by which they had changed. */
  settings?: RecordedSettings[]
  /** The last room time at which the entity was known to exist. */
  endMs: number
}

/** A recording as it is saved in JSON. Every later release reads version 1. */
export interface Recording {
  format: 'reckon-mesh-recording'
  version: 1
  /** The node that recorded. */
  nodeId: NodeId
  /** True if a limit was reached, so that rows or motion end early. */
  full: boolean
  /** The room's, if it was not 1. Lengths in a recording are in metres all the same. */
  unitsPerMetre?: number
  rows: TelemetryRow[]
  motion: RecordedMotion[]
}

/** What `record` takes. */
export interface RecordOptions {
  /** Also keep the true motion of this node's entities, for `reckon tune`. Default false. */
  motion?: boolean
  /** Default and most: 100,000, which is over three hours of eight nodes. */
  maxRows?: number
  /** Of all entities together. Default and most: 1,000,000, over four hours of one entity at 60 Hz. */
  maxSamples?: number
}

/** A recording in progress. It can be read and saved at any time, also after `stop` or `room.leave`. */
export interface Recorder {
  /** One for each node and second, in order of arrival. A node that leaves keeps its rows. */
  readonly rows: readonly TelemetryRow[]
  /** How many samples of motion it holds. */
  readonly sampleCount: number
  /** True once a limit was reached, which the room's `error` event also tells. What was recorded until then is kept. */
  readonly full: boolean
  /** Ends the recording, and keeps what it holds. */
  stop(): void
  /** The rows, for a spreadsheet or `reckon report`. */
  toCsv(): string
  /** A copy of the rows and the motion. `JSON.stringify(recorder)` calls it. */
  toJSON(): Recording
}
