import { FRAMES_PER_S } from '../traces/resample.js'

/** IPv4, UDP, DTLS and SCTP headers. */
const HEADER_BYTES = 78
/** SCTP acknowledges every second packet, with one of 78 bytes. */
const ACKNOWLEDGEMENT_BYTES = 39

/** What a payload costs on a data channel. */
export function wireBytesOf(payloadBytes: number): number {
  return HEADER_BYTES + Math.ceil(payloadBytes / 4) * 4 + ACKNOWLEDGEMENT_BYTES
}

/** What one node sends. */
export interface Traffic {
  wireBytesPerS: number
  payloadBytesPerS: number
  packetsPerS: number
  /** For each whole second. */
  wireBytesBySecond: number[]
}

/** A replay begins with spawns or a jump back to the start, from which a predictor takes this long to recover. */
const RECOVERY_S = 5

/** The rate in some of a replay's seconds, as a share of the rate in all. By default in those that are undisturbed. */
export function settledShare(
  { wireBytesBySecond: bySecond, wireBytesPerS }: Traffic,
  [fromS, toS]: [number, number] = [Math.min(RECOVERY_S, bySecond.length / 2), Infinity],
): number {
  const counted = bySecond.slice(Math.max(Math.round(fromS), 1), Math.round(toS))
  return counted.reduce((sum, bytes) => sum + bytes, 0) / counted.length / wireBytesPerS || 1
}

/** Counts the packets of any scheme in the same way. */
export class TrafficMeter {
  private packets = 0
  private payloadBytes = 0
  private wireBytes = 0
  private readonly bySecond: number[]

  constructor(private readonly frameCount: number) {
    this.bySecond = new Array<number>(Math.floor(frameCount / FRAMES_PER_S)).fill(0)
  }

  count(frame: number, payloadBytes: number): void {
    const wireBytes = wireBytesOf(payloadBytes)
    const second = Math.floor(frame / FRAMES_PER_S)
    const soFar = this.bySecond[second]
    if (soFar !== undefined) this.bySecond[second] = soFar + wireBytes
    this.packets += 1
    this.payloadBytes += payloadBytes
    this.wireBytes += wireBytes
  }

  /** The mean rates of the nodes that were counted. */
  rates(senders: number): Traffic {
    const perS = FRAMES_PER_S / this.frameCount / senders
    return {
      wireBytesPerS: this.wireBytes * perS,
      payloadBytesPerS: this.payloadBytes * perS,
      packetsPerS: this.packets * perS,
      wireBytesBySecond: this.bySecond.map((bytes) => bytes / senders),
    }
  }
}
