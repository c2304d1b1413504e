import type { Vec3 } from '../../protocol/geometry.js'
import type { Fields } from '../api/entity.js'
import type { RecordingEvents } from '../api/recording.js'
import type { Room } from '../api/room.js'
import type { Core } from '../core.js'
import type { EntityRecord } from '../entities/entity.js'
import { isSame } from '../entities/fields.js'
import { createVector, length, sum, ZERO } from '../motion/vector.js'
import { formatByteRate } from './format.js'
import type { History } from './history.js'
import { kindOfUse, type Traffic, USES } from './traffic.js'

const MAX_WATCHED = 32
const MAX_FINDINGS = 8
/** Each entity is judged this often, and a finding stays for this long after it was last made. */
const JUDGE_INTERVAL_MS = 3000
const SHOWN_MS = 10_000
/** A speed that goes up and down by this share of itself from one sample to the next is noise. */
const NOISY_SHARE = 0.12
const LEAST_SAMPLES = 45
/** In m/s: slower motion is not judged. */
const LEAST_SPEED = 0.5
/** An axis that goes from this many m/s to exactly nothing within two samples has stopped dead. */
const DEAD_STOP_SPEED = 2
const DEAD_STOPS = 3
const DEAD_STOP_MEMORY_MS = 20_000
/** A field that differs at this share of the looks, which come 20 times a second, is set in every frame. */
const BUSY_FIELD_SHARE = 0.7

class Watch {
  last: { timeMs: number; position: Vec3; velocity: Vec3; before: Vec3; change: number } | undefined
  samples = 0
  speedSum = 0
  zigzagSum = 0
  deadStopsMs: number[] = []
  hasKeyStates = false
  looks = 0
  readonly fieldChanges = new Map<string, number>()

  constructor(public fields: Fields) {}
}

/** Watches a few of this node's own entities for the usual mistakes, and says what to do about them. */
export class Advisor {
  private readonly watches = new Map<EntityRecord, Watch>()
  private readonly findings = new Map<string, { text: string; localMs: number }>()
  private judgedMs = 0

  constructor(
    private readonly room: Room,
    private readonly core: Core,
    private readonly traffic: Traffic,
    private readonly history: History,
  ) {}

  get advice(): string[] {
    return [...this.budgetAdvice(), ...[...this.findings.values()].map(({ text }) => text)]
  }

  noteMove({ entity: { id }, sample, teleport }: RecordingEvents['move']): void {
    const entity = this.core.entities.all.get(id)
    const watch = entity && this.watches.get(entity)
    if (!watch || !entity.owned) return
    // The time that the library settled on, so that noise which it has mended is not held against the program.
    const timeMs = entity.owned.sampleMs
    const { last } = watch
    const seconds = last && !teleport ? (timeMs - last.timeMs) / 1000 : Infinity
    if (seconds <= 0) return
    const perS = 1 / seconds / entity.settings.metre
    const velocity = last ? sum(perS, sample.position, -perS, last.position) : ZERO
    const change = length(velocity) - length(last?.velocity ?? ZERO)
    watch.last = {
      timeMs,
      position: createVector(sample.position),
      velocity,
      before: last?.velocity ?? ZERO,
      change,
    }
    watch.hasKeyStates ||= (sample as { key?: boolean }).key === true
    if (!last || teleport) return
    const stopsDead = (axis: keyof Vec3): boolean =>
      velocity[axis] === 0 && last.velocity[axis] !== 0 && Math.abs(last.before[axis]) > DEAD_STOP_SPEED
    if ((['x', 'y', 'z'] as const).some(stopsDead))
      watch.deadStopsMs = [...watch.deadStopsMs.slice(1 - DEAD_STOPS), timeMs]
    if (length(velocity) < LEAST_SPEED) return
    watch.samples += 1
    watch.speedSum += length(velocity)
    if (change * last.change < 0)
      watch.zigzagSum += Math.min(Math.abs(change), Math.abs(last.change), length(velocity))
  }

  sample(localMs: number): void {
    for (const [entity, watch] of this.watches) {
      const { values } = entity.fields
      watch.looks += 1
      for (const name of values === watch.fields ? [] : Object.keys(values))
        if (!isSame(values[name], watch.fields[name]))
          watch.fieldChanges.set(name, (watch.fieldChanges.get(name) ?? 0) + 1)
      watch.fields = values
    }
    if (localMs - this.judgedMs < JUDGE_INTERVAL_MS) return
    this.judgedMs = localMs
    for (const [key, finding] of this.findings)
      if (localMs - finding.localMs > SHOWN_MS) this.findings.delete(key)
    for (const [entity, watch] of this.watches) this.judge(entity, watch, localMs)
    this.chooseWatched()
  }

  /** A few of each kind, since the mistakes are made kind by kind. */
  private chooseWatched(): void {
    const counts = new Map<string, number>()
    const chosen = new Set<EntityRecord>()
    for (const { id, kind } of this.room.owned.values()) {
      const [count, entity] = [counts.get(kind) ?? 0, this.core.entities.all.get(id)]
      counts.set(kind, count + 1)
      if (entity && count < 4 && chosen.size < MAX_WATCHED) chosen.add(entity)
    }
    for (const entity of this.watches.keys()) if (!chosen.has(entity)) this.watches.delete(entity)
    for (const entity of chosen)
      if (!this.watches.has(entity)) this.watches.set(entity, new Watch(entity.fields.values))
  }

  private judge({ kind, settings, ownSettings }: EntityRecord, watch: Watch, localMs: number): void {
    const find = (what: string, text: string): void => {
      const key = `${what} ${kind}`
      if (this.findings.has(key) || this.findings.size < MAX_FINDINGS)
        this.findings.set(key, { text, localMs })
    }
    const noise = watch.zigzagSum / watch.speedSum
    if (watch.samples >= LEAST_SAMPLES && noise > NOISY_SHARE && settings.preset !== 'pointer') {
      const cure =
        "Pass the frame's own time as timeMs, and move by that same time, or move it in room.onStep."
      find(
        'times',
        `The samples of “${kind}” have noisy times: its speed jumps by ${Math.round(100 * noise)}% from one to the next, which causes PDUs for nothing. ${cure}`,
      )
    }
    const stops = watch.deadStopsMs.filter((stopMs) => localMs - stopMs < DEAD_STOP_MEMORY_MS)
    if (stops.length >= DEAD_STOPS && !settings.namedPreset && !watch.hasKeyStates)
      find(
        'stops',
        `“${kind}” stops dead, but is drawn as a vehicle, so peers see it overshoot into floors and walls. Give it the preset “character”.`,
      )
    for (const [name, changes] of watch.fieldChanges) {
      if (
        changes < BUSY_FIELD_SHARE * watch.looks ||
        this.core.settingsBook.fieldThreshold(kind, ownSettings, name) > 0
      )
        continue
      find(
        `field ${name}`,
        `The field “${name}” of “${kind}” is set in every frame, and each change is a reliable packet. Make it a channel, or give it one of the fieldThresholds.`,
      )
    }
    Object.assign(watch, { samples: 0, speedSum: 0, zigzagSum: 0, looks: 0 })
    watch.fieldChanges.clear()
  }

  private budgetAdvice(): string[] {
    const { budgetBytesPerS } = this.room.settings
    if (budgetBytesPerS === undefined || this.room.budget.isMet) return []
    // The room's verdict is on the last few seconds, and counts the inspector's bytes. The meter beside this does neither.
    const { bytesPerS = 0, telemetryBytesPerS = 0 } = this.history.recent(this.room.id) ?? {}
    if (bytesPerS + telemetryBytesPerS <= budgetBytesPerS) return []
    if (bytesPerS <= budgetBytesPerS)
      return [
        `Only this inspector's own ${formatByteRate(telemetryBytesPerS)}, which the meter leaves out, takes this node over its budget of ${formatByteRate(budgetBytesPerS)}.`,
      ]
    const fixed = this.traffic
      .rates(5)
      .filter(([use]) => kindOfUse(use) === undefined && use !== USES.repairs)
    const parts = fixed.slice(0, 3).map(([use, rate]) => `${use.toLowerCase()} ${formatByteRate(rate)}`)
    return [
      `The budget of ${formatByteRate(budgetBytesPerS)} cannot be met. No threshold saves what it goes on: ${parts.join(', ')}.`,
    ]
  }
}
