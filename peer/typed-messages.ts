import type { Json } from '../protocol/json.js'
import { MAX_KIND_LENGTH } from '../protocol/limits.js'
import type { NodeId } from '../protocol/signaling.js'
import { checkFunction, invalid, positive, text } from './api/check.js'
import { ReckonError } from './api/error.js'
import type { Refused } from './api/events.js'
import type { Messages as Declared, PeerRequestOptions, SendOptions } from './api/messages.js'
import { Promises } from './api/promises.js'
import { declarationOf, parseWith } from './api/schema.js'
import type { EventQueue } from './event-queue.js'
import type { MeshPort, Service } from './mesh/service.js'
import type { Label, Messages } from './messages.js'
import { checkOptions } from './world/arguments.js'

const DEFAULT_TIMEOUT_MS = 10_000
const MAX_OPEN_REQUESTS = 4096
const MAX_FAILURE_LENGTH = 500

const checkType = text(1, MAX_KIND_LENGTH)

type Handler = (data: never, from: NodeId) => unknown

interface Arrival extends Label {
  type: string
  from: NodeId
  data: unknown
}

interface OpenRequest {
  to: NodeId
  type: string
  timeoutMs: number
  untilMs: number
  resolve(answer: unknown): void
  reject(error: ReckonError): void
}

/** Messages that have a type: their schemas, their handlers, and the requests that wait for an answer. */
export class TypedMessages implements Service {
  private readonly handlers = new Map<string, Handler>()
  private readonly promises = new Promises()
  private readonly requests = new Map<number, OpenRequest>()
  private lastRequestId = 0

  constructor(
    private readonly declared: Declared | undefined,
    private readonly mesh: MeshPort,
    private readonly messages: Messages,
    private readonly events: Pick<
      EventQueue<{ error: ReckonError; close: unknown; refused: Refused }>,
      'emit' | 'later'
    >,
  ) {}

  post(type: string, data: unknown, options: SendOptions, requestId?: number): void {
    checkType('type', type)
    this.parse(type, 'data', data)
    this.messages.send(data as Json, options, { type, requestId })
  }

  listen(type: string, handler: Handler): () => void {
    checkType('type', type)
    checkFunction('handler', handler)
    declarationOf(this.declared, type)
    if (this.handlers.has(type)) throw invalid('type', 'one that has no handler yet', type)
    this.handlers.set(type, handler)
    this.messages.unheard.deliver(type)
    return () => this.handlers.get(type) === handler && this.handlers.delete(type)
  }

  request(to: NodeId, type: string, data: unknown, options: PeerRequestOptions): Promise<unknown> {
    checkOptions(options, { timeoutMs: positive('milliseconds') })
    text(1, 32)('to', to)
    if (this.requests.size >= MAX_OPEN_REQUESTS)
      throw new ReckonError(
        'limit-exceeded',
        `${MAX_OPEN_REQUESTS} requests are waiting for an answer already`,
      )
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = options
    const id = ++this.lastRequestId
    if (!options.signal?.aborted) this.post(type, data, { to }, id)
    return this.promises.create(options, (resolve, reject) => {
      this.requests.set(id, {
        to,
        type,
        timeoutMs,
        untilMs: this.mesh.localNow() + timeoutMs,
        resolve,
        reject,
      })
      this.mesh.wake()
      return () => this.requests.delete(id)
    })
  }

  receive(from: NodeId, label: Label, given: unknown, bytes: number): void {
    const { type = '', requestId = 0, reply } = label
    const request = reply && this.requests.get(requestId)
    if (reply && request?.to !== from) return
    if (request) this.requests.delete(requestId)
    try {
      if (!request) this.handle({ type, requestId, from, data: this.parse(type, 'data', given) }, bytes)
      else if (reply === 'answer') request.resolve(this.parse(request.type, 'answer', given))
      else
        request.reject(new ReckonError('handler-threw', `node ${from} could not answer: ${describe(given)}`))
    } catch (cause) {
      const error = new ReckonError('invalid-argument', `from node ${from}: ${describe(cause)}`, { cause })
      if (request) request.reject(error)
      this.events.emit('refused', {
        what: 'message',
        from,
        playerId: this.mesh.players.playerOf(from),
        reason: describe(cause),
      })
      if (!request) this.reply({ type, requestId, from }, 'failure', describe(cause))
    }
  }

  poll(localMs: number): number {
    let nextMs = Infinity
    for (const [id, { to, type, timeoutMs, untilMs, reject }] of this.requests) {
      const hasLeft = !this.mesh.hasPeer(to)
      if (!hasLeft && localMs < untilMs) {
        nextMs = Math.min(nextMs, untilMs)
        continue
      }
      this.requests.delete(id)
      const why = hasLeft ? 'is not in the room to answer' : `took over ${timeoutMs} ms to answer`
      reject(new ReckonError(hasLeft ? 'left' : 'aborted', `node ${to} ${why} "${type}"`))
    }
    return nextMs
  }

  onClose(): void {
    this.mesh.wake()
  }

  onLeave(): void {
    this.promises.leave()
    this.requests.clear()
    this.handlers.clear()
  }

  private handle(arrival: Arrival, bytes: number): void {
    const { type, from, data, requestId } = arrival
    const handler = this.handlers.get(type)
    if (!handler) {
      this.messages.unheard.keep(type, bytes, () => this.handle(arrival, bytes))
      return
    }
    this.events.later(`the handler of "${type}"`, async () => {
      try {
        const answer = await handler(data as never, from)
        if (requestId) this.parse(type, 'answer', answer ?? null)
        this.reply(arrival, 'answer', answer ?? null)
      } catch (cause) {
        // The one who asked is told. With nobody to tell, it is this node's error.
        if (!requestId) throw cause
        this.reply(arrival, 'failure', describe(cause))
      }
    })
  }

  private reply(
    { type, requestId, from }: Omit<Arrival, 'data'>,
    reply: Label['reply'],
    data: unknown,
  ): void {
    if (requestId) this.messages.send(data as Json, { to: from }, { type, requestId, reply })
  }

  private parse(type: string, part: 'data' | 'answer', value: unknown): unknown {
    const declared = declarationOf(this.declared, type)
    const schemas = declared && ('answer' in declared ? declared : { data: declared, answer: undefined })
    const schema = schemas?.[part]
    return schema ? parseWith(schema, value, `the ${part} of "${type}" does not fit its schema`, part) : value
  }
}

function describe(cause: unknown): string {
  const message = cause instanceof Error ? cause.message : cause
  return typeof message === 'string'
    ? message.slice(0, MAX_FAILURE_LENGTH)
    : 'it threw something that is no Error'
}
