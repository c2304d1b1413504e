import * as z from 'zod/mini'
import { MAX_KIND_LENGTH } from '../../protocol/limits.js'
import { PDU_PREDICTORS } from '../../protocol/pdu.js'
import type { MotionSettings } from '../api/motion.js'
import type { RoomSettings } from '../api/options.js'
import type { Room } from '../api/room.js'
import { PRESET_NAMES, type SettingsBook, type SettingsInForce } from '../entities/settings.js'
import { mainEntity } from '../recording/telemetry.js'

const between = (least: number, most: number) => z.number().check(z.gte(least), z.lte(most))

/** What the panel can set. Peers send these too, hence the bounds. */
const MOTION_SCHEMAS = {
  threshold: between(1e-7, 1e7),
  angleThreshold: between(1e-3, Math.PI),
  preset: z.literal(PRESET_NAMES),
  predictor: z.literal(['auto', ...PDU_PREDICTORS]),
  smoother: z.enum(['snap', 'linear', 'quadratic', 'cubic', 'shadow']),
  blendMs: between(0, 5000),
  drawDelayMs: between(0, 5000),
}
const SCHEMAS = {
  ...MOTION_SCHEMAS,
  budgetBytesPerS: between(500, 1e7),
  conditioner: z.partial(
    z.object({ delayMs: between(0, 500), jitterMs: between(0, 100), loss: between(0, 0.5) }),
  ),
}
export type SettingName = keyof typeof SCHEMAS
export type Settings = Partial<Pick<RoomSettings, SettingName>>

export const MAX_CHOICES = 512
const MAX_OBEYED = 3
const WIDEST_FOLLOWING_ANGLE = (2 * Math.PI) / 3

/** One setting, chosen for the whole room. Without a value it goes back to its default. */
export const choiceSchema = z
  .object({
    kind: z.optional(z.string().check(z.maxLength(MAX_KIND_LENGTH))),
    name: z.literal(Object.keys(SCHEMAS) as SettingName[]),
    value: z.optional(z.unknown()),
    /** A Lamport clock, with the node's id to break ties. The latest choice wins on every node. */
    turn: z.int(),
    by: z.string().check(z.maxLength(32)),
  })
  .check(
    z.refine(({ kind, name, value }) => {
      const fits = value === undefined || SCHEMAS[name].safeParse(value).success
      return fits && (kind === undefined || name in MOTION_SCHEMAS)
    }),
  )
export type Choice = z.infer<typeof choiceSchema>
type Setting = Pick<Choice, 'kind' | 'name' | 'value'>

const keyOf = ({ kind, name }: Setting): string => (kind === undefined ? name : `${name} ${kind}`)

/** The angle threshold that goes with another error threshold. For steady turning, both then cause as many PDUs as before. */
export function followingAngle(
  from: Pick<MotionSettings, 'threshold' | 'angleThreshold'>,
  threshold: number,
): number {
  return Math.min(from.angleThreshold * Math.sqrt(threshold / from.threshold), WIDEST_FOLLOWING_ANGLE)
}

/** The choices made for the whole room, and those that this node keeps apart from it. */
export class SharedSettings {
  /** The kind that the panel is about, or else the room. */
  kind: string | undefined
  readonly choices = new Map<string, Choice>()
  /** Choices that peers have yet to be sent. */
  readonly unsent = new Set<Choice>()
  /** What this node has set for itself, each with the value that it had before. */
  readonly apart = new Map<string, Setting>()
  /** The last of peers' choices to take effect here, oldest first. */
  obeyed: Choice[] = []
  private isApart = false
  private turn = 0
  /** The pair of thresholds that the angle follows from. It is kept, so that the widest angle does not lose it. */
  private anchor: { threshold: number; angleThreshold: number; lastAngle: number } | undefined

  constructor(
    private readonly room: Room,
    private readonly book: SettingsBook,
    public angleFollows: boolean,
  ) {
    this.scope = 'room'
  }

  get scope(): 'room' | 'node' {
    return this.isApart ? 'node' : 'room'
  }

  /** Going back to the whole room takes on its values, so that the panel shows what the room has. A spectator tunes only itself. */
  set scope(scope: 'room' | 'node') {
    this.isApart = scope === 'node' || this.room.role === 'spectator'
    if (this.isApart) return
    for (const [key, before] of this.apart) this.apply(this.choices.get(key) ?? before)
    this.apart.clear()
  }

  /** The settings of an entity that sets none of its own, before any budget loosens them. */
  get values(): SettingsInForce {
    const { book, room, kind } = this
    const settings = book.resolve(kind ?? '', undefined, this.ownPreset)
    const main = kind === undefined ? mainEntity(room.owned.values()) : undefined
    const { threshold } = main ? book.resolve(main.kind, undefined, main.settings.preset) : settings
    const angleThreshold = this.given.angleThreshold ?? settings.angleThreshold / book.looseness
    return { ...settings, threshold: Number((threshold / book.looseness).toPrecision(12)), angleThreshold }
  }

  /** What has been set for the kind or the room, without the defaults. */
  get given(): Partial<MotionSettings> {
    const levels = [this.book.given(undefined), this.kind === undefined ? {} : this.book.given(this.kind)]
    const entries = levels.flatMap((level) => Object.entries(level))
    return Object.fromEntries(
      entries.filter(([, value]) => typeof value === 'string' || typeof value === 'number'),
    )
  }

  /** The pair from which the angle follows, if it does. */
  get angleAnchor(): Pick<MotionSettings, 'threshold' | 'angleThreshold'> | undefined {
    if (!this.angleFollows) return undefined
    const { threshold, angleThreshold } = this.values
    if (this.anchor?.lastAngle !== angleThreshold)
      this.anchor = { threshold, angleThreshold, lastAngle: angleThreshold }
    return { threshold: this.anchor.threshold, angleThreshold: this.anchor.angleThreshold }
  }

  /** Whether the panel's threshold is for entities of a kind. */
  governs(kind: string): boolean {
    return (this.kind ?? kind) === kind
  }

  /** The kinds that the panel is about, and that have a threshold of their own. */
  get kindsWithThreshold(): string[] {
    return this.book.kinds.filter(
      (kind) => this.governs(kind) && this.book.given(kind).threshold !== undefined,
    )
  }

  /** Has those kinds take the room's threshold again, or else their preset's. */
  clearThresholds(): void {
    const cleared = { threshold: undefined, ...(this.angleFollows && { angleThreshold: undefined }) }
    for (const kind of this.kindsWithThreshold) this.change(cleared, kind)
  }

  setThreshold(threshold: number): void {
    const from = this.angleAnchor
    if (from && this.anchor) this.anchor.lastAngle = Math.max(followingAngle(from, threshold), 1e-3)
    if (this.kind === undefined) this.clearThresholds()
    this.change({ threshold, ...(from && { angleThreshold: this.anchor?.lastAngle }) })
  }

  /** Changes settings on this node, or on all that have an inspector open, as `scope` says. */
  change(values: Settings, kind = this.kind): void {
    for (const [name, value] of Object.entries(values) as [SettingName, unknown][]) {
      const setting = { kind: name in MOTION_SCHEMAS ? kind : undefined, name, value }
      const key = keyOf(setting)
      if (this.isApart && !this.apart.has(key)) this.apart.set(key, { ...setting, value: this.read(setting) })
      this.apply(setting)
      this.obeyed = this.obeyed.filter((choice) => keyOf(choice) !== key)
      if (this.isApart) continue
      const choice = { ...setting, turn: ++this.turn, by: this.room.id }
      this.unsent.delete(this.choices.get(key) as Choice)
      this.choices.set(key, choice)
      this.unsent.add(choice)
    }
  }

  receive(choice: Choice): void {
    const key = keyOf(choice)
    const known = this.choices.get(key)
    const isNewer = !known || choice.turn > known.turn || (choice.turn === known.turn && choice.by > known.by)
    if (!isNewer || (!known && this.choices.size >= MAX_CHOICES)) return
    this.turn = Math.max(this.turn, choice.turn)
    this.choices.set(key, choice)
    if (this.apart.has(key)) return
    this.apply(choice)
    this.obeyed = [...this.obeyed.filter((other) => keyOf(other) !== key), choice].slice(-MAX_OBEYED)
  }

  /** Code that sets what has been set, less the conditioner. */
  toCode(kinds: Iterable<string>): string {
    const code = (settings: object): string => {
      const entries = Object.entries(settings).filter(
        // A threshold that was cleared here is still set by the program.
        ([name, value]) => name in SCHEMAS && (value !== undefined || name === 'threshold'),
      )
      const text = (value: unknown): string =>
        typeof value === 'string'
          ? `'${value}'`
          : String(typeof value === 'number' ? Number(value.toPrecision(3)) : value)
      return entries.map(([name, value]) => `${name}: ${text(value)}`).join(', ')
    }
    const { threshold, budgetBytesPerS } = this.room.settings
    const ofRoom = code({ ...this.book.given(undefined), budgetBytesPerS }) || code({ threshold })
    const ofKinds = [...kinds].flatMap((kind) => {
      const settings = code(this.book.given(kind))
      return settings ? [`room.configureKind(${JSON.stringify(kind)}, { ${settings} })`] : []
    })
    return [`room.configure({ ${ofRoom} })`, ...ofKinds].join('\n')
  }

  /** An entity's preset is often named where it is spawned, and it sets the defaults that the panel must show. */
  private get ownPreset(): MotionSettings['preset'] {
    for (const entity of this.room.owned.values())
      if (entity.kind === this.kind) return entity.settings.preset
    return undefined
  }

  private read({ kind, name }: Setting): unknown {
    return name in MOTION_SCHEMAS ? this.book.given(kind)[name as 'threshold'] : this.room.settings[name]
  }

  private apply({ kind, name, value }: Setting): void {
    if (kind === undefined) this.room.configure({ [name]: value })
    else this.room.configureKind(kind, { [name]: value })
  }
}
