// `restore`, `storage`, `save` and `load`. A save is a snapshot of the world, and opening one is a meeting of two copies.
import { TICK_MS } from '../../../protocol/acts.js'
import type { MessageOf } from '../../../protocol/ledger.js'
import {
  MAX_SAVED_ROOM_LENGTH,
  SAVED_ROOM_FORMAT,
  SAVED_ROOM_VERSION,
  type SavedRoom,
  type SavedRoomContent,
} from '../../../protocol/saved-room.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { Act, Operation, WorldData } from '../../../protocol/world.js'
import { checkBoolean } from '../../api/check.js'
import { ReckonError } from '../../api/error.js'
import type { RoomOptions } from '../../api/options.js'
import type { RequestOptions, SaveOptions } from '../../api/world.js'
import { checkOptions } from '../arguments.js'
import type { WorldContext } from '../context.js'
import type { Copies } from '../copies.js'
import { asOf } from '../meeting.js'
import { continues } from '../rules/identity.js'
import { run } from '../rules/run.js'
import { createTables, latestWithin, listTables } from '../tables.js'
import { readSave } from './read.js'
import { Storage } from './storage.js'

/** How long a save waits for owners to send their newest values. */
const REFRESH_MS = 2000
/** `storage` is written this soon after an entry, and this often without one. */
const STORE_AFTER_MS = 1000
const STORE_EVERY_MS = 5000
/** A large save is written less often: it waits a millisecond for each this many characters. */
const STORED_PER_MS = 200
/** A state that the program has stopped sharing gets no new checkpoint, and would fill the storage with transactions. */
const SAVED_BACKLOG_LENGTH = 256 * 1024
const OTHER_WORLD =
  "the room plays in another world than this node's, whose save is kept: have the host call room.load(save), or give it up with room.save({ force: true })"

interface Saving {
  readonly round: number
  readonly awaited: Set<NodeId>
  readonly untilMs: number
  finish(): void
}

export class Saves {
  /** False while `storage` has yet to answer. */
  isRead = true
  /** Set by the node: called once it has, with the reason if what it holds cannot be opened. */
  onRead: (error?: ReckonError) => void = () => {}
  private readonly storage: Storage | undefined
  private savings: Saving[] = []
  private rounds = 0
  private stored = { atMs: -Infinity, length: 0, entries: -1 }
  private unreported: ReckonError[] = []

  constructor(
    private readonly world: WorldContext,
    private readonly copies: Copies,
    private readonly options: RoomOptions,
    private readonly isHost: (node: NodeId) => boolean,
  ) {
    const { restore, storage, role } = options
    if (role === 'spectator' && (restore !== undefined || storage))
      throw new ReckonError('invalid-argument', 'cannot restore the room: a spectator cannot restore a room')
    if (restore !== undefined) copies.save = this.read(restore, 'restore the room')
    if (storage && options.match !== undefined)
      throw new ReckonError(
        'invalid-argument',
        "storage cannot go with match: it would bring your last game into a stranger's room",
      )
    const key = `reckon-mesh:${options.room ?? 'default'}`
    this.storage = storage && new Storage(storage, key, (error) => this.report(error))
  }

  /** `restore` is for a storage that holds nothing yet. Throws if the storage answers at once with a save that cannot open. */
  start(): void {
    let isStarting = true
    this.isRead = !this.storage
    this.storage?.read((text) => {
      try {
        if (text !== undefined) this.copies.save = this.read(text, 'restore the room from its storage')
      } catch (error) {
        if (isStarting) throw error
        return this.onRead(error as ReckonError)
      }
      this.isRead = true
      this.world.ledger.wake()
      this.onRead()
    })
    isStarting = false
  }

  /** It follows this node's earlier requests, and everything that the arbiter had ordered when it was asked for. */
  save(options: SaveOptions = {}): Promise<SavedRoom> {
    checkOptions(options, { force: checkBoolean })
    const { ledger, mesh } = this.world
    const owners = [...mesh.openPeers()].filter(
      (node) => ledger.hears(node) && !mesh.players.isSpectator(node),
    )
    const saving = { round: ++this.rounds, awaited: new Set(owners), untilMs: Infinity, finish: () => {} }
    for (const node of owners) ledger.send(node, { type: 'refresh', round: saving.round }, 'normal')
    this.savings.push(saving)
    const forget = (): void => {
      this.savings = this.savings.filter((other) => other !== saving)
    }
    return ledger.request<SavedRoom>(
      options,
      { op: 'pass' },
      (_, resolve, reject) => {
        saving.untilMs = mesh.localNow() + REFRESH_MS
        saving.finish = () => {
          forget()
          if (options.force) this.copies.otherWorldId = undefined
          const text = this.copies.otherWorldId
            ? new ReckonError('other-world', OTHER_WORLD)
            : this.write(this.copies.snapshot(true))
          if (typeof text !== 'string') return reject(text)
          if (options.force) this.storage?.write(text, () => true, false)
          resolve(JSON.parse(text))
        }
      },
      (result) => result === undefined && forget(),
    )
  }

  load(save: SavedRoom | string, options: RequestOptions = {}): Promise<void> {
    checkOptions(options)
    const { ledger, mesh } = this.world
    const copy = this.read(save, 'load the save')
    const refusal = new ReckonError('unauthorized', 'only the host can load a save; see room.hostId')
    if (!this.isHost(mesh.id))
      return ledger.promises.create(options, (_, reject) => {
        reject(refusal)
        return () => {}
      })
    const operation = (): Operation => {
      const timeMs = Math.round(Math.max(mesh.roomNow(), copy.timeMs))
      const world = asOf(copy, timeMs)
      // What lasts only while its owner stays is not the save's to bring back.
      const rows = world.rows.filter(
        ([, row]) =>
          row.away === 'ended' || (row.away !== 'dormant' && (row.persistent || row.keepForMs !== undefined)),
      )
      const ids = new Set(rows.map(([id]) => id))
      const values = world.values.filter(([id]) => ids.has(id))
      return { op: 'load', world: { ...world, rows, values, hits: [] }, timeMs, isChosen: true }
    }
    return ledger.request(options, operation, (result, resolve, reject) =>
      result === true ? resolve() : reject(refusal),
    )
  }

  onMessage(peerId: NodeId, { type, round }: MessageOf<'refresh' | 'refreshed'>): void {
    const { entities, ledger } = this.world
    if (type === 'refreshed')
      return void this.savings.find((saving) => saving.round === round)?.awaited.delete(peerId)
    entities.sender.flushTo(peerId)
    entities.sender.peers.get(peerId)?.refresh()
    ledger.send(peerId, { type: 'refreshed', round }, 'normal')
  }

  reportOtherWorld(isSave: boolean): void {
    if (isSave || this.options.restore !== undefined || this.storage)
      this.report(new ReckonError('other-world', OTHER_WORLD))
  }

  /** For a leaver. Its open requests are in the save, and their serials keep the room from running them twice. */
  storeLast(acts: readonly Act[], world: WorldData | undefined): void {
    if (!this.mayStore) return
    const tables = createTables(world)
    // Their ticks have not come, so a node that opens the save is still told of them.
    const tick = Math.floor(this.copies.timeMs / TICK_MS) + 1
    for (const act of acts) if (act.operation.op !== 'hit') run(tables, { ...act, tick })
    this.store(listTables(tables), true)
  }

  poll(roomMs: number): number {
    const { mesh, ledger, events } = this.world
    const localMs = mesh.localNow()
    for (const error of this.unreported.splice(0)) events.emit('error', error)
    let nextMs = Infinity
    for (const { awaited, untilMs, finish } of this.savings) {
      if (untilMs < Infinity && (localMs >= untilMs || ![...awaited].some((node) => ledger.hears(node))))
        finish()
      else nextMs = Math.min(nextMs, untilMs)
    }
    if (this.mayStore) {
      const dueMs = (): number => {
        const { atMs, length, entries } = this.stored
        return (
          atMs +
          Math.max(entries === ledger.log.final ? STORE_EVERY_MS : STORE_AFTER_MS, length / STORED_PER_MS)
        )
      }
      if (localMs >= dueMs()) this.store(this.copies.snapshot(true), false)
      nextMs = Math.min(nextMs, dueMs())
    }
    return roomMs + nextMs - localMs
  }

  /** Only once what the storage held has met the room's world, and is part of it. */
  private get mayStore(): boolean {
    const { copies, world } = this
    return Boolean(
      this.storage &&
        this.isRead &&
        !copies.save &&
        !copies.otherWorldId &&
        world.tables.head.id &&
        !world.mesh.isSpectator,
    )
  }

  private store(world: WorldData, isLast: boolean): void {
    const { mesh, ledger } = this.world
    const text = this.write(world)
    const isRepeat = this.stored.length === MAX_SAVED_ROOM_LENGTH
    const length = typeof text === 'string' ? text.length : MAX_SAVED_ROOM_LENGTH
    this.stored = { atMs: mesh.localNow(), length, entries: ledger.log.final }
    if (typeof text !== 'string') {
      if (!isRepeat) this.report(text)
      return
    }
    const { timeMs } = this.copies
    const mayReplace = (stored: string): boolean => {
      // They come first, so that a save of megabytes need not be parsed.
      const [, worldId = '', savedMs] = /"worldId":"([^"]*)","timeMs":(\d+)/.exec(stored.slice(0, 400)) ?? []
      const isLoaded = world.head.upsets.some(({ isLoad }) => isLoad)
      return worldId === world.head.id
        ? Number(savedMs) <= timeMs + STORE_AFTER_MS
        : continues(world.head, worldId) || isLoaded
    }
    this.storage?.write(text, mayReplace, isLast)
  }

  private write(world: WorldData): string | ReckonError {
    const { timeMs } = this.copies
    const longestState = Math.max(0, ...world.states.map(([, { text }]) => text.length))
    const content: SavedRoomContent = {
      format: SAVED_ROOM_FORMAT,
      version: SAVED_ROOM_VERSION,
      worldId: world.head.id,
      timeMs: Math.max(0, timeMs),
      unitsPerMetre: this.world.entities.context.settings.metre,
      world: {
        ...world,
        schedule: world.schedule.filter(([, { atMs }]) => atMs > timeMs),
        backlog: latestWithin(world.backlog, SAVED_BACKLOG_LENGTH + 2 * longestState),
        verdicts: [],
        spent: [],
      },
    }
    const text = JSON.stringify(content)
    if (text.length <= MAX_SAVED_ROOM_LENGTH) return text
    return new ReckonError(
      'limit-exceeded',
      `a saved room may have ${MAX_SAVED_ROOM_LENGTH} characters, got ${text.length}`,
    )
  }

  private read(save: unknown, action: string): NonNullable<Copies['save']> {
    return readSave(save, this.world.entities.context.settings, action)
  }

  /** In a poll of the ledger, since one that comes as the node joins would find no listener yet. */
  private report(error: ReckonError): void {
    const { mesh, events, ledger } = this.world
    if (mesh.hasLeft) events.after(() => events.emit('error', error))
    else this.unreported.push(error)
    ledger.wake()
  }
}
