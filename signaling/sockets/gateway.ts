import type { IncomingMessage } from 'node:http'
import type { Server } from 'socket.io'
import type { Refusal } from '../../protocol/signaling.js'
import { AddressQuotas, type TrustedProxies } from './addresses.js'
import { tooManyMessages } from './allowance.js'
import { ClientConnection, type ConnectionContext } from './client-connection.js'
import type { OriginPolicy } from './origins.js'
import { type EngineSocket, Wire } from './wire.js'

const UNAVAILABLE: Refusal = {
  code: 'server-unavailable',
  message: 'the server cannot reach its Redis: try again shortly',
}

interface Visitor {
  wire: Wire
  address: string
  refusal: Refusal | undefined
  client?: ClientConnection
}

/** Vets each new WebSocket and gives it a `ClientConnection`, if only to tell it why it is refused. */
export class Gateway {
  private readonly visitors = new Map<EngineSocket, Visitor>()
  private readonly quotas: AddressQuotas
  private drained: (() => void) | undefined

  constructor(
    io: Server,
    private readonly context: ConnectionContext,
    private readonly origins: OriginPolicy,
    private readonly proxies: TrustedProxies,
  ) {
    this.quotas = new AddressQuotas(context.limits)
    io.engine.on('connection', (engine: EngineSocket) => this.arrive(engine))
    io.on('connection', (socket) => {
      const visitor = this.visitors.get(socket.conn)
      // socket.io would let one WebSocket carry any number of sockets, each with its own allowance.
      if (!visitor || visitor.client) {
        socket.disconnect(true)
        return
      }
      visitor.client = new ClientConnection(context, socket, visitor.wire, visitor.address)
      const refusal = visitor.refusal ?? (context.store.available ? undefined : UNAVAILABLE)
      if (refusal) visitor.client.refuse(refusal)
    })
  }

  /** Whether a request is worth the WebSocket handshake. */
  entertains(request: IncomingMessage): boolean {
    if (!this.quotas.isSwamped(this.addressOf(request), performance.now())) return true
    this.context.metrics.refusals.inc({ code: 'too-many-connections' })
    return false
  }

  /** Resolves when every socket is gone. */
  close(): Promise<void> {
    return new Promise((resolve) => {
      this.drained = resolve
      if (this.visitors.size === 0) resolve()
      for (const { wire } of this.visitors.values()) wire.close()
    })
  }

  private arrive(engine: EngineSocket): void {
    const { limits, metrics, logger } = this.context
    const address = this.addressOf(engine.request)
    const overQuota = this.quotas.acquire(address, performance.now())
    const wire = new Wire(engine, limits.messagesPerS, {
      flooded: () => this.visitors.get(engine)?.client?.refuse(tooManyMessages(limits)),
      backlogged: () => logger.warn({ address }, 'dropped a socket that was not reading'),
      released: () => {
        this.visitors.delete(engine)
        this.quotas.release(address)
        metrics.sockets.dec()
        if (this.visitors.size === 0) this.drained?.()
      },
    })
    this.visitors.set(engine, { wire, address, refusal: this.checkOrigin(engine.request) ?? overQuota })
    metrics.sockets.inc()
    if (this.drained) wire.close()
  }

  private checkOrigin({ headers }: IncomingMessage): Refusal | undefined {
    if (this.origins.allows(headers)) return undefined
    const origin = headers.origin?.slice(0, 256)
    const fix = "add it to the server's origins (--origin), or have the proxy pass the Host header on"
    return { code: 'origin-not-allowed', message: `pages from ${origin} may not use this server: ${fix}` }
  }

  private addressOf({ socket, headers }: IncomingMessage): string {
    return this.proxies.clientAddress(socket.remoteAddress, headers['x-forwarded-for'])
  }
}
