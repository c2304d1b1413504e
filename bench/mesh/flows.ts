// Loads for a bare data channel and for a room. Their source is sent to a browser, so each uses nothing from outside itself.
import type { Room } from 'reckon-mesh'

/** What a load needs of a data channel and a clock, real or simulated. */
export interface Channel {
  now(): number
  every(ms: number, run: () => void): void
  send(packet: Uint8Array<ArrayBuffer>): void
  bufferedBytes(): number
  onPacket(listener: (packet: Uint8Array) => void): void
}

export interface Load {
  packetBytes: number
  packetsPerS: number
  /** Above this, a packet is skipped. */
  maxBufferedBytes: number
}

/** It grows as things arrive. */
export interface Arrivals {
  agesMs: number[]
  bytes: number
}

export function loadChannel(
  channel: Channel,
  { packetBytes, packetsPerS, maxBufferedBytes }: Load,
): Arrivals {
  const arrivals: Arrivals = { agesMs: [], bytes: 0 }
  channel.onPacket((packet) => {
    arrivals.agesMs.push(channel.now() - new DataView(packet.buffer).getFloat64(0))
    arrivals.bytes += packet.length
  })
  const startMs = channel.now()
  let offered = 0
  channel.every(5, () => {
    for (; offered < ((channel.now() - startMs) * packetsPerS) / 1000; offered++) {
      if (channel.bufferedBytes() > maxBufferedBytes) continue
      const packet = new Uint8Array(packetBytes)
      new DataView(packet.buffer).setFloat64(0, channel.now())
      channel.send(packet)
    }
  })
  return arrivals
}

/** Two peer connections in one page, with a channel like the library's. */
export async function openChannel(): Promise<Channel> {
  const [a, b] = [new RTCPeerConnection(), new RTCPeerConnection()]
  const options = { negotiated: true, id: 0, ordered: false, maxRetransmits: 0 }
  const [sender, receiver] = [a.createDataChannel('', options), b.createDataChannel('', options)]
  const candidates: [RTCPeerConnection, RTCIceCandidate][] = []
  a.onicecandidate = ({ candidate }) => candidate && candidates.push([b, candidate])
  b.onicecandidate = ({ candidate }) => candidate && candidates.push([a, candidate])
  await a.setLocalDescription()
  await b.setRemoteDescription(a.localDescription as RTCSessionDescription)
  await b.setLocalDescription()
  await a.setRemoteDescription(b.localDescription as RTCSessionDescription)
  while (sender.readyState !== 'open' || receiver.readyState !== 'open') {
    for (const [end, candidate] of candidates.splice(0)) await end.addIceCandidate(candidate)
    await new Promise((resolve) => setTimeout(resolve, 20))
  }
  return {
    now() {
      return performance.now()
    },
    every(ms, run) {
      setInterval(run, ms)
    },
    send(packet) {
      sender.send(packet)
    },
    bufferedBytes() {
      return sender.bufferedAmount
    },
    onPacket(listener) {
      receiver.onmessage = ({ data }) => listener(new Uint8Array(data))
    },
  }
}

/** Ten small reliable messages a second. */
export function chatter(a: Room, b: Room): Arrivals {
  const arrivals: Arrivals = { agesMs: [], bytes: 0 }
  b.on('message', ({ data }) => arrivals.agesMs.push(b.localTime() - Number(data)))
  a.onStep(() => a.send(a.localTime()), 10)
  return arrivals
}

/** Messages of 1 MB, one after another. */
export function transfer(a: Room, b: Room): Arrivals {
  const arrivals: Arrivals = { agesMs: [], bytes: 0 }
  let counted = 0
  b.on('progress', ({ receivedBytes, totalBytes }) => {
    arrivals.bytes += receivedBytes - counted
    counted = receivedBytes % totalBytes
  })
  b.on('message', () => a.send(new Uint8Array(1e6)))
  a.send(new Uint8Array(1e6))
  return arrivals
}

/** Entities that want about 40 kB/s between them. Each one's height is the time, so a PDU tells its own age. */
export function swarm(a: Room, b: Room): Arrivals {
  const arrivals: Arrivals = { agesMs: [], bytes: 0 }
  const startMs = a.localTime()
  const entities = Array.from({ length: 100 }, () =>
    a.spawn({ position: { x: 0, y: 0, z: 0 }, threshold: 0.01 }),
  )
  a.onStep((_, timeMs) => {
    const y = (timeMs - startMs) / 1000
    for (const [index, entity] of entities.entries()) {
      const t = y + 1.7 * index
      entity.move({
        position: { x: 20 * Math.sin(0.7 * t) + 2 * Math.sin(7 * t), y, z: 20 * Math.cos(0.5 * t) },
      })
    }
  }, 60)
  b.on('pdu', ({ position }) => arrivals.agesMs.push(b.localTime() - startMs - 1000 * position.y))
  b.onStep(() => {
    arrivals.bytes = b.stats().receivedPayloadBytes
  }, 10)
  return arrivals
}
