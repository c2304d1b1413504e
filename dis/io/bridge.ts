import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Room } from '../../peer/api/room.js'
import { type JoinOptions, joinRoom } from '../../peer/node.js'
import { playDatagrams } from '../capture/playback.js'
import { createGateway, type Gateway } from '../gateway/gateway.js'
import type { GatewayOptions } from '../gateway/options.js'
import { firstEntityState, readCaptureFile } from './capture-file.js'
import { type Address, listenUdp, type MulticastOptions, openUdpSender } from './udp.js'

/** The longest that playback waits for links to the nodes that are in the room already. */
const LINK_WAIT_MS = 10_000
/** The last states of a capture stay on show for this long. */
const LINGER_MS = 1000

export interface CaptureSource {
  path: string
  /** Default: every port. */
  port: number | undefined
  loop: boolean
}

export interface BridgeOptions {
  join: JoinOptions
  gateway: Omit<GatewayOptions, 'send'>
  source: Address | CaptureSource
  sendTo: Address | undefined
  multicast: MulticastOptions
  /** Ends the bridge. */
  signal: AbortSignal
  /** `listening` has the port that was really bound; it is undefined for a capture. */
  onReady(gateway: Gateway, listening: Address | undefined): void
  onError(error: Error): void
}

/** Runs a headless node with a gateway on real sockets or a file, until it is aborted or the capture ends. */
export async function runBridge(options: BridgeOptions): Promise<void> {
  const { source, signal, onError } = options
  const cleanUps: (() => unknown)[] = []
  try {
    // Whatever can be refused comes before joining, so that the room sees no node come and go.
    let { exerciseId } = options.gateway
    if ('path' in source)
      exerciseId = (await firstEntityState(source.path, source.port, exerciseId)).exerciseId
    const socket = 'host' in source ? await listenUdp(source, options.multicast) : undefined
    cleanUps.push(() => socket?.close())
    const sender = options.sendTo && (await openUdpSender(options.sendTo, onError, options.multicast))
    cleanUps.push(() => sender?.close())

    const room = await joinRoom({ ...options.join, signal })
    cleanUps.push(() => room.leave())
    room.on('error', onError)
    const gateway = createGateway(room, { ...options.gateway, exerciseId, send: sender?.send })
    cleanUps.push(() => gateway.close())

    socket?.on('message', (datagram) => gateway.receive(datagram)).on('error', onError)
    options.onReady(gateway, 'host' in source && socket ? { ...source, port: socket.port } : undefined)
    if ('path' in source) await play(source, room, gateway, signal)
    else if (!signal.aborted) await once(signal, 'abort')
  } catch (error) {
    if (!signal.aborted) throw error
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp()
  }
}

async function play(source: CaptureSource, room: Room, gateway: Gateway, signal: AbortSignal): Promise<void> {
  const clock = {
    now: () => room.localTime(),
    wait: (durationMs: number) => sleep(durationMs, undefined, { signal }),
  }
  const isLinking = (): boolean => [...room.peers.values()].some((peer) => peer.link === 'connecting')
  for (const startMs = clock.now(); isLinking() && clock.now() - startMs < LINK_WAIT_MS; )
    await clock.wait(50)
  do {
    await playDatagrams(readCaptureFile(source.path, source.port), gateway, clock)
    await clock.wait(LINGER_MS)
    gateway.clear()
  } while (source.loop)
}
