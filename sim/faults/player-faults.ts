import { ReckonError } from '../../peer/api/error.js'
import type { Simulation } from '../simulation.js'
import type { Dice } from './dice.js'
import type { Faults } from './faults.js'
import { viewOf } from './inside.js'
import { addPlayer } from './players.js'
import { isPlaying, type Player, type Run } from './run.js'

/** Players that come back or are kicked, and spectators. The other faults strike these nodes like any. */
export class PlayerFaults {
  private readonly kinds: ((node: Player) => void)[] = [
    this.reload,
    this.reload,
    this.replace,
    this.bringBack,
    this.addSpectator,
    this.addSpectator,
    this.removeSpectator,
    this.kick,
    this.leaveSpectatorsAlone,
  ]

  constructor(
    private readonly sim: Simulation,
    private readonly run: Run,
    private readonly faults: Faults,
    private readonly dice: Dice,
    private readonly note: (text: string) => void,
  ) {}

  inject(): void {
    const node = this.dice.pick(this.run.survivors)
    if (node) this.dice.pick(this.kinds)?.call(this, node)
  }

  reload(node: Player): void {
    if (node.state !== 'awake') return
    if (this.dice.chance(0.5)) this.faults.crash(node)
    else this.faults.leave(node)
    if (node.state !== 'awake') this.returnLater(node)
  }

  /** The old node may be asleep, or out of the server's reach. */
  private replace(node: Player): void {
    const { key, room } = node
    if (!key || !this.faults.isServerUp) return
    const twins = this.run.survivors.filter((other) => other.key === key)
    const isUnwanted = this.run.players.some((other) => other.key === key && other.isUnwanted)
    try {
      const again = addPlayer(this.sim, this.run, this.dice, { key, role: room.role })
      this.note(`${again.name} joins as ${again.room.id}, with the key of ${node.name}`)
      // Of two tabs that open in one instant, either may stay.
      const mayGo = isUnwanted || twins.some(({ joinedAtMs }) => joinedAtMs === again.joinedAtMs)
      for (const twin of mayGo ? [...twins, again] : twins) this.expectDismissal(twin)
    } catch (error) {
      if (!(error instanceof ReckonError && error.detail === 'kicked' && isUnwanted)) throw error
      this.note(`the key of ${node.name} is refused`)
    }
  }

  private bringBack(): void {
    const node = this.dice.pick(this.run.players.filter(({ goneAtMs }) => goneAtMs < Infinity))
    if (node && this.faults.hasSeat) this.replace(node)
  }

  private addSpectator(): void {
    if (!this.faults.hasSeat) return
    const { name, room } = addPlayer(this.sim, this.run, this.dice, { role: 'spectator' })
    this.note(`${name} joins as ${room.id}, to watch`)
  }

  private removeSpectator(): void {
    const spectator = this.dice.pick(this.run.awake.filter((node) => !isPlaying(node)))
    if (spectator) this.faults.leave(spectator)
  }

  private leaveSpectatorsAlone(): void {
    if (!this.faults.isServerUp || this.run.awake.every(isPlaying)) return
    for (const node of this.run.actors) {
      if (node.state === 'awake') this.faults.sayGoodbye(node)
      this.returnLater(node)
    }
  }

  private kick(node: Player): void {
    const { run } = this
    const host = run.actors.find(({ room }) => room.hostId === room.playerId)
    const { playerId } = node.room
    if (!host || host.room.playerId === playerId || !run.canSpare(node)) return
    this.note(`${host.name} kicks ${node.name}`)
    node.isUnwanted = true
    for (const each of run.survivors) if (each.room.playerId === playerId) this.expectDismissal(each)
    const ticket = { what: 'a kick' }
    host.waiting.add(ticket)
    host.room
      .kick(playerId)
      .then(
        () => run.kicks.push({ playerId, incarnation: viewOf(host.room)?.incarnation }),
        ({ message }: Error) => this.note(`the kick of ${node.name} fails: ${message}`),
      )
      .finally(() => host.waiting.delete(ticket))
    this.returnLater(node)
  }

  private returnLater(node: Player): void {
    const awayMs = Math.round(this.dice.between(0, this.dice.chance(0.7) ? 3000 : 15_000))
    this.faults.last(`the player of ${node.name} stays away`, () => this.replace(node), awayMs)
  }

  private expectDismissal(node: Player): void {
    node.dismissedAtMs = Math.min(node.dismissedAtMs, this.sim.now)
  }
}
