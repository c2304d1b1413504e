import { type Child, element, refreshWhileVisible, setText } from '../common/dom.js'
import { checkboxField } from '../common/fields.js'
import { formatMs } from '../common/format.js'
import { addInspector } from '../common/sidebar.js'
import { colourOf } from './game/colours.js'
import type { Plaza } from './game/plaza.js'

const THINGS: readonly [thing: string, builtOn: string][] = [
  ['Cart', 'Riders are attached to it. Everybody keeps their seat through a reload, the driver too.'],
  ['Crates', 'One node wins each grab, attaches the crate to its bird, and simulates the throw.'],
  ['Lift, door', 'World objects: one transaction moves them alike on every node.'],
  ['Birds', 'Channels carry the animation and the turn of the head along with the pose.'],
  ['Voices', 'Each comes from its bird, over a connection of its own. Their bytes are not in the charts.'],
]

export function mountSidebar(sidebar: HTMLElement, plaza: Plaza): void {
  sidebar.append(switchesCard(plaza))
  addInspector(plaza.room, { colourOf: (nodeId) => colourOfNode(plaza, nodeId) })
  sidebar.append(thingsCard())
}

function colourOfNode({ character, world }: Plaza, nodeId: string): string | undefined {
  const bird = [character.entity, ...world.others].find(({ ownerId }) => ownerId === nodeId)
  return bird && colourOf(bird)
}

function card(...children: Child[]): HTMLElement {
  return element('section', { class: 'card' }, ...children)
}

function toggle(label: string, isOn: boolean, onChange: (isOn: boolean) => void): HTMLElement {
  const field = checkboxField(label, onChange)
  field.show(isOn)
  field.element.classList.add('switch')
  // After a click the switch would keep the focus, and the next jump would flip it back.
  field.element.addEventListener('change', ({ target }) => {
    if (target instanceof HTMLElement && !target.matches(':focus-visible')) target.blur()
  })
  return field.element
}

function switchesCard(plaza: Plaza): HTMLElement {
  const explanation = element('p', { class: 'hint' })
  refreshWhileVisible(() => setText(explanation, explainPreset(plaza)), 500)
  return card(
    toggle('Autopilot plays while nobody steers', plaza.usesAutopilot, (isOn) => {
      plaza.usesAutopilot = isOn
    }),
    toggle('Draw the others as vehicles', false, (isOn) => plaza.drawOthersAsVehicles(isOn)),
    explanation,
  )
}

function explainPreset({ world }: Plaza): string {
  const [other] = world.others
  if (!other) return 'Nobody else is here yet. Open another node, and its bird joins you in the plaza.'
  return other.settings.preset === 'vehicle'
    ? 'As vehicles they are predicted. Watch them overshoot each stop and turn, and hang in the air.'
    : `As characters they are drawn ${formatMs(other.delayMs)} in the past, on the path that they really took.`
}

function thingsCard(): HTMLElement {
  const things = THINGS.map(([thing, builtOn]) =>
    element('div', {}, element('dt', {}, thing), element('dd', { class: 'hint' }, builtOn)),
  )
  return card(element('h2', {}, 'What it is built on'), element('dl', { class: 'things' }, ...things))
}
