import type { NodeId } from 'reckon-mesh'
import { MUTED_COLOUR } from '../common/colours.js'
import { button, type Child, element, refreshWhileVisible, swatch } from '../common/dom.js'
import { checkboxField, type Field, type Scale, sliderField } from '../common/fields.js'
import { formatLength } from '../common/format.js'
import { addInspector } from '../common/sidebar.js'
import type { Player } from './player.js'
import type { Yard } from './yard.js'

const POSITION_GAINS: Scale = { stops: [1, 2, 3, 5, 7.5, 10, 15, 22.5, 30, 40, 50], format: String }
const VELOCITY_GAINS: Scale = { stops: [5, 7.5, 10, 15, 20, 25, 30], format: String }
const WHOLE_YARD_M = 30
const RADII: Scale = {
  stops: [3, 4, 5, 6, 8, 10, 12, 15, 20, WHOLE_YARD_M],
  format: (radius) => (radius === WHOLE_YARD_M ? 'whole yard' : formatLength(radius)),
}
const REFRESH_MS = 500

export function mountPanel(sidebar: HTMLElement, yard: Yard, player: Player, ownName: string): void {
  sidebar.append(nodesCard(yard, player, ownName), gainsCard(yard), radiusCard(yard))
  addInspector(yard.room, { colourOf: (nodeId) => yard.colourOf(nodeId) })
}

function card(title: string, ...children: Child[]): HTMLElement {
  return element('section', { class: 'card' }, element('h2', {}, title), ...children)
}

function hint(...children: Child[]): HTMLElement {
  return element('p', { class: 'hint' }, ...children)
}

function showing<Value>(value: Value, field: Field<Value>): HTMLElement {
  field.show(value)
  return field.element
}

function nodesCard(yard: Yard, player: Player, ownName: string): HTMLElement {
  const { room } = yard
  const rows = element('tbody')
  const status = hint('For a rival, tick the box below and open another node.')

  function row(nodeId: NodeId, name: string): HTMLElement {
    const dot = swatch(yard.colourOf(nodeId) ?? MUTED_COLOUR)
    const owned = [...yard.pieces.values()].filter(
      ({ shape, entity }) => shape === 'crate' && entity.ownerId === nodeId,
    )
    const cells = [element('td', {}, dot, name), element('td', {}, `${owned.length}`)]
    return element('tr', {}, ...cells)
  }

  refreshWhileVisible(() => {
    const peers = [...room.peers.values()].map((peer) => row(peer.id, peer.name))
    rows.replaceChildren(row(room.id, `${ownName} (this tab)`), ...peers)
    status.hidden = peers.length > 0
  }, REFRESH_MS)

  const autopilot = checkboxField('Let an autopilot play this tab', (checked) => {
    player.isOnAutopilot = checked
  })

  const heads = [element('th', {}, 'Node'), element('th', {}, 'Crates owned')]
  return card(
    'Who simulates what',
    element('table', {}, element('thead', {}, element('tr', {}, ...heads)), rows),
    status,
    showing(false, autopilot),
    element(
      'div',
      { class: 'row' },
      button('Stack them up again', () => void yard.restack()),
    ),
  )
}

function gainsCard(yard: Yard): HTMLElement {
  const gains = { positionGain: 22.5, velocityGain: 30 }
  const slider = (label: string, name: keyof typeof gains, scale: Scale): HTMLElement => {
    const field = sliderField(label, scale, (value) => {
      gains[name] = value
      yard.setGains({ ...gains })
    })
    return showing(gains[name], field)
  }
  return card(
    'Correcting force',
    hint(
      'Slow bodies that other nodes own are pushed along their splines, so they still collide here. Lower gains are softer and slower.',
    ),
    slider('Position gain', 'positionGain', POSITION_GAINS),
    slider('Velocity gain', 'velocityGain', VELOCITY_GAINS),
  )
}

function radiusCard({ room, pusher }: Yard): HTMLElement {
  const field = sliderField('Visibility radius', RADII, (radius) => {
    const visibility = { viewpoint: pusher.shared.position, radius }
    room.configure({ visibility: radius === WHOLE_YARD_M ? undefined : visibility })
  })
  const text = 'Other nodes send nothing of their bodies beyond it. Your own stay, since you simulate them.'
  return card('Visibility', showing(WHOLE_YARD_M, field), hint(text))
}
