import { randomUUID } from 'node:crypto'
import { io, type ManagerOptions, type Socket } from 'socket.io-client'
import {
  type ServerMessage,
  SIGNALING_EVENT,
  serverMessageSchema,
  type View,
} from '../../protocol/signaling.js'
import { SOCKET_PARSER } from '../../protocol/socket-parser.js'
import { PROTOCOL_VERSION, SIGNALING_VERSION } from '../../protocol/version.js'

type Of<T> = Extract<ServerMessage, { type: T }>

export function joinMessage(fields: object = {}) {
  const secret = randomUUID()
  const versions = { version: SIGNALING_VERSION, protocol: PROTOCOL_VERSION }
  return { type: 'join', ...versions, room: 'yard', secret, preferArbiter: false, ...fields }
}

/** A bare signaling client over a real WebSocket. It checks all that it receives against the schema. */
export class Client {
  readonly socket: Socket
  readonly received: ServerMessage[] = []
  readonly closed: Promise<string>
  id = ''
  view: View | undefined
  private joinedWith: object = {}
  private readonly taken = new Set<ServerMessage>()
  private readonly waiters = new Set<() => void>()

  constructor(url: string, options: Partial<ManagerOptions> = {}) {
    this.socket = io(url, {
      transports: ['websocket'],
      reconnection: false,
      forceNew: true,
      parser: SOCKET_PARSER,
      ...options,
    })
    this.closed = new Promise((resolve) => {
      this.socket.on('disconnect', resolve).on('connect_error', (error) => resolve(error.message))
    })
    this.socket.on(SIGNALING_EVENT, (raw) => {
      const message = serverMessageSchema.parse(raw)
      if (message.type === 'welcome') this.id = message.id
      if ('view' in message) this.view = message.view
      this.received.push(message)
      for (const wake of this.waiters) wake()
    })
  }

  send(message: unknown): void {
    this.socket.emit(SIGNALING_EVENT, message)
  }

  /** The server's answer, or an error if it closes the socket without one. */
  join(fields: object = {}): Promise<Of<'welcome' | 'refused'>> {
    this.joinedWith = joinMessage(fields)
    this.send(this.joinedWith)
    const unanswered = this.closed.then((reason) =>
      Promise.reject(new Error(`no answer to a join: ${reason}`)),
    )
    return Promise.race([this.next('welcome', 'refused'), unanswered])
  }

  /** What the same node would join with on its next socket. */
  get credentials(): object {
    return { ...this.joinedWith, lastView: this.view }
  }

  /** The oldest message of these types that no earlier call returned. */
  async next<T extends ServerMessage['type']>(...types: T[]): Promise<Of<T>> {
    const message = await this.until(() =>
      this.received.find((candidate) => types.includes(candidate.type as T) && !this.taken.has(candidate)),
    )
    this.taken.add(message)
    return message as Of<T>
  }

  until<T>(check: () => T | undefined | false): Promise<T> {
    return new Promise((resolve) => {
      const wake = () => {
        const value = check()
        if (!value) return
        this.waiters.delete(wake)
        resolve(value)
      }
      this.waiters.add(wake)
      wake()
    })
  }

  /** Asks for a vote in every view until it has one. */
  async vote(): Promise<void> {
    await this.until(() => {
      if (this.view?.voters.includes(this.id)) return true
      this.send({ type: 'caught-up', incarnation: this.view?.incarnation, epoch: this.view?.epoch })
      return false
    })
  }

  /** Resolves once the server has handled what this client sent, and it has what was sent to it before. */
  async sync(): Promise<void> {
    const data = randomUUID()
    this.send({ type: 'signal', to: this.id, attempt: 0, data })
    await this.until(() =>
      this.received.some((message) => message.type === 'signal' && message.data === data),
    )
    this.received.splice(
      this.received.findIndex((message) => message.type === 'signal' && message.data === data),
      1,
    )
  }

  close(): void {
    this.socket.disconnect()
  }
}

/** A client that has been welcomed. */
export async function member(
  url: string,
  fields: object = {},
  options?: Partial<ManagerOptions>,
): Promise<Client> {
  const client = new Client(url, options)
  const answer = await client.join(fields)
  if (answer.type === 'refused') throw new Error(`refused: ${answer.code}`)
  return client
}
