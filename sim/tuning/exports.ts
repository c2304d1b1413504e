export { readTrace } from '../traces/read-trace.js'
export type { ReadOptions, Trace, TraceAnchor, TraceChannel, TraceEntity } from '../traces/trace.js'
export type { Accuracy } from './accuracy.js'
export { type PlayTraceOptions, playTrace } from './play-trace.js'
export {
  type Curve,
  type FixedRateResult,
  type ReplayOptions,
  type ReplayResult,
  replay,
  sweep,
} from './replay.js'
export { type TuneOptions, type TuneResult, tune } from './tune.js'
