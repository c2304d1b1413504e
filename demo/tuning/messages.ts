import type { Curve, ReadOptions, Trace } from 'reckon-mesh/sim'

export type LinkPreset = 'clean' | 'typical' | 'bad'

/** What the panel asks of its Worker. */
export interface Job {
  file: File
  readOptions: ReadOptions
  thresholds: number[]
  nodes: number
  link: LinkPreset
}

/** What the Worker answers: the trace, then progress, then the curve; or at any point a failure. */
export type Answer =
  | { type: 'trace'; trace: Trace }
  | { type: 'progress'; share: number }
  | { type: 'curve'; curve: Curve }
  | { type: 'failure'; message: string }
