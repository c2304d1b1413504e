import { checkBoolean, checkProperties, invalid, numberCheck } from '../peer/api/check.js'
import type { LinkConditions } from '../peer/api/peer.js'
import { LINK_CHECKS } from '../peer/options.js'

/** One measured round trip; `rttMs` is undefined where it was lost. */
export interface LinkSample {
  timeMs: number
  rttMs: number | undefined
}

/** A simulated link, one way. */
export interface SimulatedLink extends LinkConditions {
  /** The mean number of packets in a run of losses. Default 1: each is lost on its own. */
  burst: number
  /** The share of unreliable packets that arrive twice. */
  duplication: number
  /** The link's capacity in wire bytes a second, behind a queue that the sender cannot see. Default unlimited. */
  bytesPerS: number
  /** False makes WebRTC unable to connect, while the relay still works. */
  webRtc: boolean
  /** Measured round trips, played in a loop in place of delay and jitter. */
  trace: readonly LinkSample[] | undefined
}

/** `clean`: 20 ms. `typical`: 65 ± 15 ms, 1% loss. `bad`: 150 ± 50 ms, 5% loss in bursts. All one way. */
export type LinkPreset = 'clean' | 'typical' | 'bad'

/** A preset, or the fields that differ from a perfect link. */
export type LinkOptions = LinkPreset | Partial<SimulatedLink>

const PERFECT: SimulatedLink = {
  delayMs: 0,
  jitterMs: 0,
  loss: 0,
  burst: 1,
  duplication: 0,
  bytesPerS: Infinity,
  webRtc: true,
  trace: undefined,
}

export const LINK_PRESETS: Readonly<Record<LinkPreset, SimulatedLink>> = {
  clean: { ...PERFECT, delayMs: 20 },
  typical: { ...PERFECT, delayMs: 65, jitterMs: 15, loss: 0.01 },
  bad: { ...PERFECT, delayMs: 150, jitterMs: 50, loss: 0.05, burst: 3 },
}

/** A preset replaces `base`; fields change it. */
export function resolveLink(link: LinkOptions, base: SimulatedLink = PERFECT): SimulatedLink {
  if (typeof link === 'string') {
    if (!Object.hasOwn(LINK_PRESETS, link)) throw invalid('link', 'clean, typical, bad or an object', link)
    return LINK_PRESETS[link]
  }
  checkProperties('the link', link, {
    ...LINK_CHECKS,
    burst: numberCheck('a number of packets, 1 or more', (burst) => burst >= 1),
    duplication: numberCheck('a share from 0 to 1', (share) => share >= 0 && share <= 1),
    bytesPerS: numberCheck('a positive number of bytes a second', (rate) => rate > 0),
    webRtc: checkBoolean,
    trace: (name, trace) => {
      if (!Array.isArray(trace) || trace.length === 0) throw invalid(name, 'a list of round trips', trace)
    },
  })
  const given = Object.entries(link).filter(([name, value]) => value !== undefined || name === 'trace')
  return { ...base, ...Object.fromEntries(given) }
}

/** Decides each packet's fate on one direction of a link. */
export class LinkModel {
  private lostLast = false

  constructor(
    public link: SimulatedLink,
    private readonly random: () => number,
  ) {}

  /** The packet's delay, or undefined if it is lost. */
  transit(nowMs: number): number | undefined {
    const { delayMs, jitterMs, trace } = this.link
    if (this.isLost()) return undefined
    if (!trace) return Math.max(0, delayMs + (2 * this.random() - 1) * jitterMs)
    const { rttMs } = sampleAt(trace, nowMs)
    return rttMs === undefined ? undefined : rttMs / 2
  }

  /** Bursts follow Gilbert's two-state model, with the same share lost in all. */
  private isLost(): boolean {
    const { loss, burst } = this.link
    let chance = loss
    if (burst > 1 && loss > 0 && loss < 1)
      chance = this.lostLast ? 1 - 1 / burst : loss / (burst * (1 - loss))
    this.lostLast = this.random() < chance
    return this.lostLast
  }
}

function sampleAt(trace: readonly LinkSample[], nowMs: number): LinkSample {
  const timeOf = (index: number): number => trace[index]?.timeMs ?? 0
  const spanMs = timeOf(trace.length - 1) - timeOf(0)
  // The last sample lasts as long as the mean one.
  const timeMs = timeOf(0) + (spanMs > 0 ? nowMs % (spanMs + spanMs / (trace.length - 1)) : 0)
  let low = 0
  let high = trace.length - 1
  while (low < high) {
    const middle = (low + high + 1) >> 1
    if (timeOf(middle) <= timeMs) low = middle
    else high = middle - 1
  }
  return trace[low] ?? { timeMs, rttMs: undefined }
}
