import type { LinkOptions } from '../link-model.js'
import { CORES, type Simulation } from '../simulation.js'
import type { Dice } from './dice.js'
import { addPlayer } from './players.js'
import { isPlaying, type Player, type Run } from './run.js'
import type { Workload } from './workload.js'

const LISTENED_TO = [
  'claim',
  'transaction',
  'owner',
  'despawn',
  'hit',
  'state',
  'scheduled',
  'reset',
] as const
/** A repair comes up to a second late, and a socket then takes up to 1.5 s to try again. */
const RECONNECT_MS = 3000
const HEALTHY: LinkOptions = 'typical'

/** Injects faults, and ends each after a time. Half of them are aimed at the arbiter. */
export class Faults {
  private repairs: { atMs: number; repair: () => void }[] = []
  isServerUp = true
  private readonly kinds: ((victim: Player) => void)[] = [
    this.degradeLink,
    this.slowDown,
    this.thinLine,
    this.cutOneWay,
    this.isolate,
    this.blockWebRtc,
    this.crash,
    this.leave,
    this.leaveInListener,
    this.sleep,
    this.cutFromServer,
    this.depose,
    this.restartServer,
    this.join,
    this.join,
    this.upsetReducer,
  ]

  constructor(
    private readonly sim: Simulation,
    private readonly run: Run,
    private readonly workload: Workload,
    private readonly dice: Dice,
    private readonly mostNodes: number,
    private readonly note: (text: string) => void,
  ) {}

  /** When the last fault will have ended. */
  get endMs(): number {
    return Math.max(this.sim.now, ...this.repairs.map(({ atMs }) => atMs))
  }

  inject(): void {
    const { awake } = this.run
    const arbiter = awake.find(({ room }) => room.arbiterId === room.id)
    const victim = (this.dice.chance(0.5) ? arbiter : undefined) ?? this.dice.pick(awake)
    if (victim) this.dice.pick(this.kinds)?.call(this, victim)
  }

  /** Newcomers join, and all who are awake leave before these can have caught up. */
  async changeGuard(): Promise<void> {
    if (!this.isServerUp) return
    const leavers = this.run.actors
    for (let count = 2; count > 0; count--) this.addNewcomer()
    await this.sim.advance(this.dice.between(100, 1000))
    for (const leaver of leavers) if (leaver.state === 'awake') this.sayGoodbye(leaver)
  }

  repairDue(): void {
    const due = this.repairs.filter(({ atMs }) => atMs <= this.sim.now)
    this.repairs = this.repairs.filter(({ atMs }) => atMs > this.sim.now)
    for (const { repair } of due) repair()
  }

  /** Jitter of this size also reorders packets. */
  private degradeLink(victim: Player): void {
    const delayMs = this.dice.between(20, 400)
    const link = { delayMs, jitterMs: delayMs, loss: this.dice.between(0, 0.3), burst: 3, duplication: 0.2 }
    this.changeLinks(`${victim.name} has a bad network`, victim, this.othersOf(victim), link)
  }

  private slowDown(victim: Player): void {
    this.changeLinks(`${victim.name} is slow`, victim, this.othersOf(victim), { delayMs: 800, loss: 0.2 })
  }

  private thinLine(victim: Player): void {
    const bytesPerS = Math.round(this.dice.between(1000, 8000))
    this.changeLinks(`${victim.name} has ${bytesPerS} bytes a second`, victim, this.othersOf(victim), {
      bytesPerS,
    })
  }

  private cutOneWay(victim: Player): void {
    const other = this.dice.pick(this.othersOf(victim))
    if (!other) return
    const [from, to] = this.dice.chance(0.5) ? [victim, other] : [other, victim]
    this.sim.setLink(from.room, to.room, { loss: 1 }, { oneWay: true })
    this.last(`${to.name} cannot hear ${from.name}`, () => this.sim.setLink(from.room, to.room, HEALTHY))
  }

  private isolate(victim: Player): void {
    this.changeLinks(`${victim.name} reaches no peer`, victim, this.othersOf(victim), { loss: 1 })
  }

  private blockWebRtc(victim: Player): void {
    this.changeLinks(`${victim.name} has only the relay`, victim, this.othersOf(victim), { webRtc: false })
  }

  crash(victim: Player): void {
    if (!this.run.canSpare(victim)) return
    this.note(`${victim.name} crashes`)
    victim.state = 'crashed'
    victim.goneAtMs = this.sim.now
    this.sim.crash(victim.room)
  }

  leave(victim: Player): void {
    if (this.run.canSpare(victim)) this.sayGoodbye(victim)
  }

  /** Only while the faults last, so that the room is at rest when it is checked. */
  private leaveInListener(victim: Player): void {
    const name = this.dice.pick(LISTENED_TO) ?? 'claim'
    const stop = victim.room.on(name, () => victim.state === 'awake' && this.leave(victim))
    this.last(`${victim.name} would leave on its next '${name}'`, stop)
  }

  sayGoodbye(victim: Player): void {
    this.note(`${victim.name} leaves`)
    this.workload.actLast(victim)
    victim.state = 'left'
    victim.goneAtMs = this.sim.now
    victim.leftUnheard = victim.room.server !== 'connected' || victim.isCutOff
    victim.room.leave()
  }

  /** Phones are locked for longer than any timeout, often in turn. */
  lockPhone(): void {
    const victim = this.dice.pick(this.run.awake)
    if (victim) this.sleep(victim, Math.round(this.dice.between(15_000, 60_000)))
  }

  private sleep(victim: Player, forMs?: number): void {
    const stopsClock = this.dice.chance(0.5)
    victim.state = 'asleep'
    const durationMs = this.last(
      `${victim.name} sleeps${stopsClock ? ' with its clock stopped' : ''}`,
      () => {
        if (victim.state === 'asleep') victim.state = 'awake'
      },
      forMs,
    )
    this.noteOutage(durationMs, victim)
    this.sim.sleep(victim.room, durationMs, { stopsClock })
  }

  private cutFromServer(victim: Player, durationMs?: number): void {
    const setReachable = (isReachable: boolean): void => {
      this.sim.setServerReachable(victim.room, isReachable)
      victim.isCutOff = !isReachable
    }
    setReachable(false)
    const what = `${victim.name} cannot reach the server`
    const lastsMs = this.last(what, () => setReachable(true), durationMs)
    this.noteOutage(lastsMs, victim)
  }

  /** It is silent just long enough to be replaced, and then talks to its peers without knowing that. */
  private depose(victim: Player): void {
    this.changeLinks(`${victim.name} reaches no peer`, victim, this.othersOf(victim), { loss: 1 }, 7500)
    this.cutFromServer(victim, 18_000)
  }

  private restartServer(): void {
    if (!this.isServerUp) return
    this.isServerUp = false
    this.sim.stopServer()
    this.run.serverStoppedAtMs = this.sim.now
    for (const kick of this.run.kicks) {
      const knows = ({ room }: Player): boolean =>
        CORES.get(room)?.mesh.players.kicked.has(kick.playerId) === true
      kick.knownOnlyTo = this.run.survivors.filter(isPlaying).filter(knows)
    }
    const durationMs = this.last('the server is down', () => {
      this.isServerUp = true
      this.run.serverStartedAtMs = this.sim.now
      this.sim.startServer()
    })
    this.noteOutage(durationMs)
  }

  private noteOutage(durationMs: number, node?: Player): void {
    this.run.outages.push({ node, fromMs: this.sim.now, untilMs: this.sim.now + durationMs + RECONNECT_MS })
  }

  get hasSeat(): boolean {
    return this.isServerUp && this.run.survivors.length < this.mostNodes
  }

  private join(): void {
    if (this.hasSeat) this.addNewcomer()
  }

  addNewcomer(): void {
    const { name, room } = addPlayer(this.sim, this.run, this.dice)
    this.note(`${name} joins as ${room.id}`)
  }

  private upsetReducer(victim: Player): void {
    this.note(`the reducer of ${victim.name} slips`)
    victim.slips = true
  }

  private changeLinks(
    what: string,
    victim: Player,
    others: Player[],
    link: LinkOptions,
    durationMs?: number,
  ): void {
    const set = (to: LinkOptions): void => {
      for (const other of others) this.sim.setLink(victim.room, other.room, to)
    }
    set(link)
    this.last(what, () => set(HEALTHY), durationMs)
  }

  /** On both sides of every timeout: 3, 5, 15 and 20 s. */
  private someDuration(): number {
    const { dice } = this
    return Math.round(dice.chance(0.5) ? dice.between(200, 6000) : dice.between(6000, 30_000))
  }

  last(what: string, repair: () => void, durationMs = this.someDuration()): number {
    this.note(`${what} for ${durationMs} ms`)
    this.repairs.push({ atMs: this.sim.now + durationMs, repair })
    return durationMs
  }

  private othersOf(victim: Player): Player[] {
    return this.run.survivors.filter((player) => player !== victim)
  }
}
