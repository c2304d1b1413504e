import type { FrameEntry } from '../../protocol/frame.js'
import type { ServerMessage } from '../../protocol/signaling.js'
import { HOLD_MS, Sorter } from '../rooms/sorter.js'
import type { ConnectionId, Effect } from '../rooms/state.js'

export interface Recipient {
  send(message: ServerMessage): void
  carryOut(effect: Effect): void
}

/** Finds this server's sockets: by connection for the rooms logic, and by mailbox for their peers. */
export class Switchboard {
  private readonly connections = new Map<ConnectionId, Recipient>()
  private readonly mailboxes = new Map<string, Recipient>()
  private readonly sorter = new Sorter<string>((mailbox, payload) =>
    this.post(mailbox, { type: 'relay', payload }),
  )
  private holding: NodeJS.Timeout | undefined

  /** `postElsewhere` takes what is addressed to no socket on this server. */
  constructor(private readonly postElsewhere?: (mailbox: string, message: ServerMessage) => void) {}

  add(connection: ConnectionId, recipient: Recipient): void {
    this.connections.set(connection, recipient)
  }

  remove(connection: ConnectionId): void {
    this.connections.delete(connection)
  }

  open(mailbox: string, recipient: Recipient): void {
    this.mailboxes.set(mailbox, recipient)
  }

  /** Leaves the mailbox alone if the node's next socket already has it. */
  shut(mailbox: string, recipient: Recipient): void {
    if (this.mailboxes.get(mailbox) === recipient) this.mailboxes.delete(mailbox)
  }

  post(mailbox: string, message: ServerMessage): void {
    const recipient = this.mailboxes.get(mailbox)
    if (recipient) recipient.send(message)
    else this.postElsewhere?.(mailbox, message)
  }

  /** One frame's packets, each with the mailbox that it is for. Across Redis too they travel in frames. */
  relay(packets: Iterable<[mailbox: string, entry: FrameEntry]>): void {
    const { sorter } = this
    for (const [mailbox, entry] of packets)
      if (this.postElsewhere || this.mailboxes.has(mailbox)) sorter.add(mailbox, entry)
    sorter.flushUrgent()
    if (!sorter.isHolding) return
    this.holding ??= setTimeout(() => {
      this.holding = undefined
      sorter.flushAll()
    }, HOLD_MS).unref()
  }

  carryOut(effects: Effect[]): void {
    for (const effect of effects) this.connections.get(effect.connection)?.carryOut(effect)
  }

  /** Nodes take this as they take a restart, and come back with their last view. */
  hangUpAll(): void {
    for (const [connection, recipient] of this.connections) recipient.carryOut({ connection, close: true })
  }
}
