import type { NodeId, Room } from 'reckon-mesh'
import * as z from 'zod/mini'
import { DEFAULT_SETTINGS, type Settings, settingsSchema, toRoomSettings } from './settings.js'

export type Scope = 'room' | 'node'
type Name = keyof Settings

const messageSchema = z.object({
  type: z.literal('settings'),
  values: z.partial(settingsSchema),
  /** By setting, the room time at which it was chosen. The latest choice wins on every node. */
  chosenMs: z.record(z.string(), z.number()),
})

/** A dragged slider changes on every frame, which would show in the charts. */
const SENDS_PER_S = 5

/** The settings in force on this node, and the choices made for the whole room. */
export class SharedSettings {
  scope: Scope = 'room'
  private own: Settings = DEFAULT_SETTINGS
  private readonly roomValues: Partial<Settings> = {}
  private readonly chosenMs: Partial<Record<Name, number>> = {}
  private unsent = false

  constructor(private readonly room: Room) {
    room.configure(toRoomSettings(this.own))
    room.on('message', ({ data }) => this.receive(data))
    room.on('join', (peer) => this.send(peer.id))
    room.onStep(() => {
      if (this.unsent) this.send()
      this.unsent = false
    }, SENDS_PER_S)
  }

  /** The threshold is read from the room, because it can also be set from the console. */
  get values(): Settings {
    return { ...this.own, threshold: this.room.threshold }
  }

  /** Changes settings on this node, or on all, as `scope` says. */
  change(values: Partial<Settings>): void {
    this.apply(values)
    if (this.scope === 'node') return
    Object.assign(this.roomValues, values)
    for (const name of Object.keys(values) as Name[]) {
      this.chosenMs[name] = Math.max(this.room.now(), (this.chosenMs[name] ?? 0) + 1)
    }
    this.unsent = true
  }

  private apply(values: Partial<Settings>): void {
    this.own = { ...this.values, ...values }
    this.room.configure(toRoomSettings(this.own))
  }

  private send(to?: NodeId): void {
    if (Object.keys(this.roomValues).length === 0) return
    this.room.send({ type: 'settings', values: this.roomValues, chosenMs: this.chosenMs }, { to })
  }

  private receive(data: unknown): void {
    const message = messageSchema.safeParse(data).data
    if (!message) return
    const newer: Partial<Settings> = {}
    for (const name of Object.keys(message.values) as Name[]) {
      const chosenMs = message.chosenMs[name] ?? 0
      if (chosenMs <= (this.chosenMs[name] ?? 0)) continue
      this.chosenMs[name] = chosenMs
      Object.assign(newer, { [name]: message.values[name] })
    }
    Object.assign(this.roomValues, newer)
    this.apply(newer)
  }
}
