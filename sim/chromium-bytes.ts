// What a data channel costs in Chromium, from the kernel's count of packets by size. bench/mesh/loss.ts checks it.

/** IPv4, UDP, DTLS and SCTP headers; also the size of a SACK. */
const HEADER_BYTES = 78
/** The FORWARD-TSN with which a sender gives up on a packet. */
const GIVE_UP_BYTES = 70
/** ICE's checks and their answers, sent by each end. */
const KEEP_ALIVE_BYTES_PER_S = 82

/** The traffic that one direction's packets cause. */
export class ChromiumTally {
  sentBytes = 0
  arrivedBytes = 0
  /** These travel the other way. */
  sackBytes = 0
  private hasLost = false

  count(payloadBytes: number, arrives: boolean): void {
    const packetBytes = HEADER_BYTES + Math.ceil(payloadBytes / 4) * 4
    this.hasLost ||= !arrives
    this.sentBytes += packetBytes + (arrives ? 0 : GIVE_UP_BYTES)
    this.arrivedBytes += arrives ? packetBytes : GIVE_UP_BYTES
    // Every second packet is acknowledged until one is lost, and every packet from then on.
    if (arrives) this.sackBytes += this.hasLost ? HEADER_BYTES : HEADER_BYTES / 2
  }
}

/** One end's IP bytes on a connection that has been open for `openMs`. */
export function chromiumWireBytes(
  outgoing: ChromiumTally,
  incoming: ChromiumTally,
  openMs: number,
): { sent: number; received: number } {
  const keepAliveBytes = Math.round((KEEP_ALIVE_BYTES_PER_S * openMs) / 1000)
  return {
    sent: outgoing.sentBytes + incoming.sackBytes + keepAliveBytes,
    received: incoming.arrivedBytes + outgoing.sackBytes + keepAliveBytes,
  }
}
