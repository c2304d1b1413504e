import { ReckonError } from './api/error.js'

const MAX_MESSAGES = 4096
const MAX_BYTES = 16 * 1024 * 1024

/** A message's type, or undefined for one from `send`. */
type Type = string | undefined

/** Messages that nobody listens for yet: a peer's greeting may come before the user could add a listener. */
export class Unheard {
  private messages: { type: Type; bytes: number; deliver(): void }[] = []
  private bytes = 0
  private hasWarned = false

  constructor(private readonly report: (error: ReckonError) => void) {}

  keep(type: Type, bytes: number, deliver: () => void): void {
    this.messages.push({ type, bytes, deliver })
    this.bytes += bytes
    while (this.messages.length > MAX_MESSAGES || this.bytes > MAX_BYTES) this.dropOldest()
  }

  /** There is a listener for this type now. */
  deliver(type: Type): void {
    const heard = this.messages.filter((message) => message.type === type)
    if (heard.length === 0) return
    this.messages = this.messages.filter((message) => message.type !== type)
    this.hasWarned = false
    for (const message of heard) {
      this.bytes -= message.bytes
      message.deliver()
    }
  }

  clear(): void {
    this.messages = []
    this.bytes = 0
  }

  private dropOldest(): void {
    const { type, bytes = 0 } = this.messages.shift() ?? {}
    this.bytes -= bytes
    if (this.hasWarned) return
    this.hasWarned = true
    const call = type === undefined ? "room.on('message')" : `room.onMessage(${JSON.stringify(type)})`
    const limit = `over ${MAX_MESSAGES} messages or ${MAX_BYTES} bytes wait for a listener`
    this.report(new ReckonError('limit-exceeded', `${limit}, so the oldest are dropped: call ${call} sooner`))
  }
}
