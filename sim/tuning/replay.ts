import { invalid, positive } from '../../peer/api/check.js'
import type { MotionSettings, PduCause, Preset } from '../../peer/api/motion.js'
import type { SimulationOptions } from '../simulation.js'
import { fileError } from '../traces/file-error.js'
import { FRAMES_PER_S, type Frames, resample } from '../traces/resample.js'
import type { Trace, TraceAnchor, TraceEntity } from '../traces/trace.js'
import { type Accuracy, measureAccuracy, SETTLING_FRAMES } from './accuracy.js'
import { type Backdrop, TAUGHT_S } from './backdrop.js'
import { playFixedRate } from './baseline.js'
import { type Outcome, type PlayOptions, playFrames } from './play.js'
import type { PassOptions } from './player.js'
import type { Traffic } from './traffic.js'

const CURVE_THRESHOLDS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5]
/** Each divides the frame rate, so that snapshots are evenly spaced. */
const FIXED_RATES = [60, 20, 10, 5]

/** How a trace is replayed. The settings are the room's; the link is `typical` and the seed 1 by default. */
export interface ReplayOptions
  extends Partial<MotionSettings>,
    Omit<PassOptions, 'preset'>,
    Pick<SimulationOptions, 'link' | 'seed' | 'clocks'> {
  /** The size of the room: rates are those of one node to all the others. Default 2. */
  nodes?: number
  /** The room's units, in which thresholds are given and returned. Default: the recording's, or else 1. */
  unitsPerMetre?: number
  /** Plays only this much of the start. */
  seconds?: number
  /** Called now and then, with the number of the replay that is running and the share of it that is done. */
  onProgress?(replay: number, share: number): void
}

/** What one node sends to all its peers, and how well they draw it. */
export interface ReplayResult extends Traffic, Accuracy {
  /** In the room's units, as `joinRoom` takes it. */
  threshold: number
  thresholdM: number
  /** The other settings, with their defaults filled in. */
  settings: Omit<MotionSettings, 'threshold'>
  nodes: number
  durationS: number
  /** In the busiest second. */
  peakWireBytesPerS: number
  /** `wireBytesPerS`, and what Chromium sends besides: keep-alives, and more acknowledgements after a loss. */
  chromiumBytesPerS: number
  pdusPerS: Record<PduCause, number>
}

/** The same trace and link with plain snapshots at a fixed rate, extrapolated and blended. */
export interface FixedRateResult extends Accuracy {
  snapshotsPerS: number
  wireBytesPerS: number
}

/** Error against bytes. */
export interface Curve {
  /** By rising threshold. */
  points: ReplayResult[]
  /** By falling rate. */
  fixedRate: FixedRateResult[]
}

/** Plays a trace through two real nodes in the simulator. The same options give the same figures. */
export function replay(trace: Trace, options: ReplayOptions = {}): ReplayResult {
  return new Replayer(trace, options).run().result
}

/** Replays a trace at nine thresholds from 1 cm to 5 m, or those given, and at four fixed rates. */
export function sweep(trace: Trace, options: ReplayOptions & { thresholds?: number[] } = {}): Curve {
  const { thresholds, ...rest } = options
  return new Replayer(trace, rest).curve(thresholds)
}

/** Replays a recording to one peer, with the settings under which its anchor was measured. */
export function replayAnchor(
  trace: Trace,
  { settings }: TraceAnchor,
  link: ReplayOptions['link'],
  backdrop: Backdrop = { taughtS: TAUGHT_S },
): ReplayResult {
  return new Replayer(trace, { ...settings, unitsPerMetre: 1, link }, backdrop).run().result
}

/** Replays one trace under one set of conditions, as often as a search or a chart needs. */
export class Replayer {
  /** Those that the caller gave, and the recording's preset. */
  private readonly settings: Partial<MotionSettings>
  private readonly unitsPerMetre: number
  private readonly frames: Frames
  private readonly nodes: number
  private readonly conditions: PlayOptions
  private count = 0

  constructor(
    private readonly trace: Trace,
    options: ReplayOptions,
    backdrop?: Backdrop,
  ) {
    const {
      nodes = 2,
      seconds,
      onProgress,
      link,
      seed,
      clocks,
      velocity,
      orientation,
      unitsPerMetre = trace.unitsPerMetre ?? 1,
      ...settings
    } = options
    settings.preset ??= sharedPreset(trace)
    if (!Number.isInteger(nodes) || nodes < 2) throw invalid('nodes', 'a whole number, 2 or more', nodes)
    if (seconds !== undefined) positive('seconds')('seconds', seconds)
    this.frames = resample({ ...trace, entities: trace.entities.map(asSent) }, seconds)
    if (!this.frames.entities.some((entity) => entity.frameCount > SETTLING_FRAMES)) {
      throw this.error(
        'no entity lasts over a second, which is when error begins to count; record for longer',
      )
    }
    this.nodes = nodes
    this.unitsPerMetre = unitsPerMetre
    this.settings = Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined))
    this.conditions = { link, seed, clocks, velocity, orientation, unitsPerMetre, backdrop }
    this.conditions.onProgress = (share) => onProgress?.(this.count, share)
  }

  run(overrides: Partial<MotionSettings> = {}): { result: ReplayResult } & Pick<Outcome, 'paths'> {
    this.count += 1
    const played = playFrames(this.frames, {
      ...this.conditions,
      settings: { ...this.settings, ...overrides },
    })
    const accuracy = measureAccuracy(played.paths)
    if (accuracy.missingShare === 1) throw this.error('no replica was ever drawn; use a better link')

    // Links share nothing, so each peer more costs what the one that was simulated did.
    const toAll = (perPeer: number): number => perPeer * (this.nodes - 1)
    const { traffic } = played
    const { threshold, ...settings } = played.settings
    const wireBytesBySecond = traffic.wireBytesBySecond.map(toAll)
    const pdus = Object.entries(played.pdusPerS).map(([cause, perS]) => [cause, toAll(perS)])
    const result: ReplayResult = {
      threshold,
      thresholdM: threshold / this.unitsPerMetre,
      wireBytesPerS: toAll(traffic.wireBytesPerS),
      peakWireBytesPerS: wireBytesBySecond.reduce((peak, bytes) => Math.max(peak, bytes), 0),
      chromiumBytesPerS: toAll(played.chromiumBytesPerS),
      payloadBytesPerS: toAll(traffic.payloadBytesPerS),
      packetsPerS: toAll(traffic.packetsPerS),
      pdusPerS: Object.fromEntries(pdus),
      ...accuracy,
      nodes: this.nodes,
      durationS: (this.frames.frameCount - 1) / FRAMES_PER_S,
      settings,
      wireBytesBySecond,
    }
    return { result, paths: played.paths }
  }

  curve(
    thresholds: number[] = CURVE_THRESHOLDS.map((metres) => this.inUnits(metres)),
    overrides: Partial<MotionSettings> = {},
  ): Curve {
    const rising = [...thresholds].sort((a, b) => a - b)
    const points = rising.map((threshold) => this.run({ ...overrides, threshold }).result)
    const fixedRate = FIXED_RATES.map((snapshotsPerS) => {
      const { link, seed, orientation = true } = this.conditions
      const { traffic, paths } = playFixedRate(this.frames, { link, seed, orientation, snapshotsPerS })
      return {
        snapshotsPerS,
        wireBytesPerS: traffic.wireBytesPerS * (this.nodes - 1),
        ...measureAccuracy(paths),
      }
    })
    return { points, fixedRate }
  }

  /** What to pass to `joinRoom` for a room like the one that is played with these overrides. */
  roomOptions(overrides: Partial<MotionSettings>): Partial<MotionSettings> & { unitsPerMetre?: number } {
    const { settings, unitsPerMetre } = this
    return { ...settings, ...overrides, ...(unitsPerMetre !== 1 && { unitsPerMetre }) }
  }

  /** A length in the room's units, without the stray digits that a product of decimals has. */
  inUnits(metres: number): number {
    return Number((metres * this.unitsPerMetre).toPrecision(12))
  }

  private error(cause: string): Error {
    return fileError(this.trace.name, undefined, cause)
  }
}

function asSent(entity: TraceEntity): TraceEntity {
  return { ...entity, ...entity.sent }
}

/** The preset of a recording whose entities all have the same, unless that is the default. */
function sharedPreset({ entities }: Trace): Preset | undefined {
  const preset = entities[0]?.preset
  return preset !== 'vehicle' && entities.every((entity) => entity.preset === preset) ? preset : undefined
}
