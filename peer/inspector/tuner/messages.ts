import type { ReadOptions, Trace, TraceAnchor } from '../../../sim/traces/trace.js'
import type { Backdrop, MessageLoop } from '../../../sim/tuning/backdrop.js'
import type { ReplayOptions } from '../../../sim/tuning/replay.js'
import type { Verdict } from '../../../sim/tuning/search.js'
import type { MotionSettings } from '../../api/motion.js'

/** All that decides what a threshold costs, besides the motion. */
export interface Conditions {
  readOptions: ReadOptions
  nodes: number
  link: ReplayOptions['link']
  /** The link that an anchor is taken to have been measured on, where `link` may be another. */
  presentLink: ReplayOptions['link']
  presentPeers: number
  relayedShare: number
  /** Whether urgent messages are sent twice. */
  hasSpares: boolean
  unitsPerMetre: number
  /** Those in force, so that what is quoted is what a click applies. */
  settings: Partial<MotionSettings>
  /** Set if the angle threshold follows the other, from this pair. */
  angleAnchor: Pick<MotionSettings, 'threshold' | 'angleThreshold'> | undefined
  /** Whether this browser's own count of bytes is what the panel shows. */
  isMeasured: boolean
  /** The game as it was while a recording was made, if that was in this panel. */
  recorded: Backdrop | undefined
  /** What this node has sent besides motion of late. It stands in where a file has no anchor. */
  recent: MessageLoop | undefined
  /** To each peer, for the kinds that the threshold is not for. */
  otherMotionBytesPerS: number
  /** To each peer. It is among the messages, but no figure counts it. */
  telemetryBytesPerS: number
}

/** What the panel asks of its Worker: the curve of a file, and then any number of targets on it. */
export type Job = { type: 'curve'; file: File; conditions: Conditions } | ({ type: 'target' } & Target)

export interface Target {
  figure: 'wireBytesPerS' | 'meanErrorM'
  limit: number
}

export interface Figures {
  wireBytesPerS: number
  meanErrorM: number
}

/** `threshold` is in the room's units. */
export type Point = Figures & { threshold: number }

export interface Curve {
  points: Point[]
  fixedRate: (Figures & { snapshotsPerS: number })[]
  anchor: TraceAnchor | undefined
  hasMessages: boolean
}

/** What the Worker answers: the trace, progress, and then the curve or the point; or at any time a failure. */
export type Answer =
  | { type: 'trace'; trace: Trace }
  | { type: 'progress'; share: number }
  | { type: 'curve'; curve: Curve }
  | { type: 'point'; point: Point; verdict: Verdict; target: Target }
  | { type: 'failure'; message: string }
