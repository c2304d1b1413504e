import { describeChanges } from '../changes.js'
import { formatCount } from '../format.js'
import type { Probe } from '../probe.js'
import { button, card, element, group, line, type Part, setText } from './dom.js'
import { errorTrace } from './error-trace.js'
import { type Choices, property, segments, select, slider } from './fields.js'
import type { View } from './view.js'

/** From 1 cm to 5 m, twenty stops to each tenfold. */
const STOPS_M = Array.from({ length: 55 }, (_, stop) => 0.01 * 10 ** (stop / 20))
const MAX_LISTED_KINDS = 64
const EXPLANATION =
  'Peers predict where your entities are. You send an update (a PDU) when they are this far off.'

/** The main control, and what it applies to. */
export function thresholdCard(view: View): Part {
  const { room, settings } = view.probe
  const format = (units: number): string => view.formatLength(units / room.unitsPerMetre)
  const stops = STOPS_M.map((metres) => Number((metres * room.unitsPerMetre).toPrecision(2)))
  const main = slider('Error threshold', stops, format, {
    get: () => settings.values.threshold,
    set: (threshold) => settings.setThreshold(threshold),
  })
  main.element.classList.add('hero')
  const ends = [`${format(stops[0] ?? 0)}: exact`, `${format(stops.at(-1) ?? 0)}: cheap`]
  const kinds = (): Choices<string | undefined> => [
    [undefined, 'All kinds'],
    ...kindsIn(view.probe).map((kind) => [kind, kind] as const),
  ]
  const kind = select('Kind', kinds, property(settings, 'kind'))
  kind.element.firstChild?.remove()
  const scope = segments(
    'Changes apply to',
    [
      ['room', 'Whole room'],
      ['node', 'This node'],
    ],
    property(settings, 'scope'),
  )

  return card(
    'threshold',
    group(
      element('div'),
      main,
      element('p', { class: 'ends hint' }, ...ends.map((text) => element('span', {}, text))),
    ),
    line(() => describeInForce(view.probe, format), { class: 'in-force' }),
    ownThresholds(view.probe, format),
    element('p', {}, EXPLANATION),
    errorTrace(view),
    group(element('div', { class: 'targets' }), kind, scope),
    line(() => describeScope(view.probe, format)),
    line(() => describeChanges(view.probe)),
  )
}

function ownThresholds({ core, settings }: Probe, format: (units: number) => string): Part {
  const words = element('p', { class: 'hint' })
  const row = element(
    'div',
    { class: 'field own-thresholds' },
    words,
    button('Clear', () => settings.clearThresholds()),
  )
  return {
    element: row,
    refresh() {
      const kinds = settings.kindsWithThreshold
      const listed = kinds
        .slice(0, 3)
        .map((kind) => `${kind} ${format(core.settingsBook.given(kind).threshold ?? 0)}`)
      const replaced = settings.kind === undefined ? ' The slider replaces that.' : ''
      row.hidden = kinds.length === 0
      setText(words, `Set for a kind: ${listed.join(', ')}${kinds.length > 3 ? ' and more' : ''}.${replaced}`)
    },
  }
}

/** Those of the entities in the room, and those that have settings. */
export function kindsIn({ core, settings }: Probe): string[] {
  const kinds = new Set(Object.keys(core.options.kinds ?? {}))
  for (const { kind } of [...settings.choices.values(), ...settings.apart.values()])
    if (kind !== undefined) kinds.add(kind)
  for (const { kind } of core.entities.all.values()) if (kinds.size < MAX_LISTED_KINDS) kinds.add(kind)
  return [...kinds].sort()
}

/** A budget, a preset, a kind or an entity may each put another threshold in force than the slider's. */
function describeInForce({ room, settings }: Probe, format: (units: number) => string): string | undefined {
  const shown = format(settings.values.threshold)
  const others = new Map<string, number>()
  for (const { kind, settings: own } of room.owned.values())
    if (others.size < 3 && (settings.kind ?? kind) === kind && !others.has(kind))
      others.set(kind, own.threshold)
  const parts = [...others]
    .filter(([, units]) => format(units) !== shown)
    .map(([kind, units]) => `${format(units)} for ${kind}`)
  if (parts.length === 0) return undefined
  return `In force: ${parts.join(', ')}${room.budget.looseness > 1 ? ', loosened by the budget' : ''}`
}

function describeScope(
  { room, settings, exchange }: Probe,
  format: (units: number) => string,
): string | undefined {
  if (settings.scope === 'room') {
    const deaf = room.peers.size - exchange.peers.size
    return deaf > 0
      ? `${formatCount(deaf, 'peer has', 'peers have')} no inspector open, and will not follow.`
      : undefined
  }
  const [key] =
    [...settings.apart].find(([, { kind, name }]) => name === 'threshold' && kind === settings.kind) ?? []
  const ofRoom = key && (settings.choices.get(key) ?? settings.apart.get(key))?.value
  if (settings.apart.size === 0) return undefined
  return `This node keeps what you set here.${typeof ofRoom === 'number' ? ` The room's threshold is ${format(ofRoom)}.` : ''}`
}
