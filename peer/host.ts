import type { Json } from '../protocol/json.js'
import { listDataSchema, MAX_LIST_DATA_LENGTH } from '../protocol/lobby.js'
import {
  MAX_KICK_REASON_LENGTH,
  MAX_KICKED,
  MAX_PLAYER_ID_LENGTH,
  type PlayerId,
} from '../protocol/players.js'
import { checkBoolean, invalid, text } from './api/check.js'
import { ReckonError } from './api/error.js'
import { Promises } from './api/promises.js'
import type { Membership } from './mesh/membership/membership.js'
import type { Service } from './mesh/service.js'

const KICK_TIMEOUT_MS = 5000
/** So that a message fits the server's frame, however long the ids are. */
const KICKS_PER_MESSAGE = 128

interface Kick {
  playerId: PlayerId
  untilMs: number
  resolve(): void
  reject(error: ReckonError): void
}

export function checkListData(name: string, value: unknown): void {
  if (!listDataSchema.safeParse(value).success)
    throw invalid(name, `JSON of up to ${MAX_LIST_DATA_LENGTH} characters`, value)
}

/** Follows who the host is, and does what only the host may. The server checks that again. */
export class Host implements Service {
  private reportedId: PlayerId | undefined
  private kicks: Kick[] = []
  private lapseAtMs = Infinity
  private readonly promises = new Promises()

  constructor(
    private readonly membership: Membership,
    private readonly mesh: { localNow(): number; wake(): void },
    private readonly report: (hostId: PlayerId | undefined) => void,
  ) {}

  get id(): PlayerId | undefined {
    return this.membership.terms?.hostId
  }

  private get isMe(): boolean {
    const { players, id } = this.membership
    return players.profileOf(id)?.isHost ?? this.id === players.playerOf(id)
  }

  kick(playerId: PlayerId, reason: string): Promise<void> {
    text(1, MAX_PLAYER_ID_LENGTH)('playerId', playerId)
    text(0, MAX_KICK_REASON_LENGTH)('reason', reason)
    const { players, id, view } = this.membership
    if (playerId === players.playerOf(id))
      throw invalid('playerId', "another player's; to go, call leave", playerId)
    if (view?.members.includes(playerId) && players.playerOf(playerId) !== playerId)
      throw invalid('playerId', "a peer's playerId, and not its node's id", playerId)
    return this.promises.create({}, (resolve, reject) => {
      const refusal =
        this.findRefusal('kick') ??
        (this.kicks.length < MAX_KICKED
          ? undefined
          : new ReckonError('limit-exceeded', 'too many kicks are waiting'))
      if (refusal) reject(refusal)
      else {
        this.kicks.push({ playerId, untilMs: this.mesh.localNow() + KICK_TIMEOUT_MS, resolve, reject })
        this.membership.send({ type: 'kick', playerIds: [playerId], reason })
        this.mesh.wake()
      }
      return () => {}
    })
  }

  setListed(listed: boolean, data: Json): void {
    checkBoolean('listed', listed)
    checkListData('data', data)
    const refusal = this.findRefusal('change the listing')
    if (refusal) throw refusal
    this.membership.relist(listed ? { data } : undefined)
  }

  setOpen(isOpen: boolean): void {
    checkBoolean('open', isOpen)
    const refusal = this.findRefusal('open or close the room')
    if (refusal) throw refusal
    this.membership.send({ type: 'set-open', isOpen })
  }

  onPlayers(): void {
    // A restarted server has forgotten whom it must keep out. Every player says so, since the host may be gone, and a
    // kicked node may be back in its place. The server's answer brings the next batch.
    const playerIds = this.membership.forgottenKicks.slice(0, KICKS_PER_MESSAGE)
    if (playerIds.length > 0) this.membership.send({ type: 'kick', playerIds, reason: '' })
    const isDisputed = this.disputedKicks().length > 0
    this.lapseAtMs = isDisputed ? Math.min(this.lapseAtMs, this.mesh.localNow() + KICK_TIMEOUT_MS) : Infinity
    if (this.id === this.reportedId) return
    this.reportedId = this.id
    this.report(this.id)
  }

  poll(localMs: number): number {
    if (localMs >= this.lapseAtMs) this.membership.dropKicks(this.disputedKicks())
    if (this.kicks.length === 0) return this.lapseAtMs
    this.kicks = this.kicks.filter(({ playerId, untilMs, resolve, reject }) => {
      if (this.membership.players.kicked.has(playerId)) resolve()
      else if (localMs < untilMs) return true
      else
        reject(
          this.findRefusal('kick') ??
            new ReckonError('unauthorized', 'the server did not carry out the kick'),
        )
      return false
    })
    return Math.min(this.kicks[0]?.untilMs ?? Infinity, this.lapseAtMs)
  }

  onLeave(): void {
    this.promises.leave()
  }

  /** Of players that the server has seated again. Unless it upholds them they lapse, or the room would stay split. */
  private disputedKicks(): PlayerId[] {
    const { forgottenKicks, players, view, isConnected } = this.membership
    if (!isConnected || !view || view.restoredFrom !== undefined) return []
    return forgottenKicks.filter((playerId) =>
      view.members.some((node) => players.playerOf(node) === playerId),
    )
  }

  private findRefusal(action: string): ReckonError | undefined {
    if (!this.isMe) return new ReckonError('unauthorized', `only the host can ${action}; see room.hostId`)
    if (this.membership.isConnected) return undefined
    return new ReckonError(
      'server-unreachable',
      `cannot ${action} without the server; try again when it is back`,
    )
  }
}
