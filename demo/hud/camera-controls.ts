import type { Entity } from 'reckon-mesh'
import { button, element, refreshWhileVisible, setText } from '../common/dom.js'
import { formatCount, formatLength } from '../common/format.js'
import { ARENA_RADIUS_M } from '../flight/geometry.js'
import { isForeign, isProjectile } from '../node/kinds.js'
import type { DemoNode } from '../node/node.js'
import type { Viewpoint } from '../scene/viewpoint.js'

const MAX_LISTED = 200
const ZOOM_STEP = 1.5

/** Chooses what the camera follows, and how closely. */
export function cameraControls({ room, pilot, roster }: DemoNode, viewpoint: Viewpoint): HTMLElement {
  const select = element('select', { 'aria-label': 'Camera' })
  let subjects: Viewpoint['subject'][] = []
  let listed = ''
  select.addEventListener('change', () => viewpoint.lookAt(subjects[select.selectedIndex] ?? pilot.craft))

  function describe(subject: Viewpoint['subject']): string {
    if (subject === 'everything') return 'Frame everything'
    return subject === pilot.craft ? 'Follow my craft' : `Follow ${roster.labelOf(subject)}`
  }

  refreshWhileVisible(() => {
    const others = [...room.replicas.values()].filter((entity) => !isProjectile(entity))
    subjects = [pilot.craft, 'everything', ...others.slice(0, MAX_LISTED)]
    const texts = subjects.map(describe)
    // Rebuilding the list would close it under the visitor's hand, so only a change does.
    if (texts.join() !== listed) select.replaceChildren(...texts.map((text) => new Option(text)))
    listed = texts.join()
    const index = subjects.indexOf(viewpoint.subject)
    if (select.selectedIndex !== index) select.selectedIndex = index
  }, 500)

  return element(
    'div',
    { class: 'camera' },
    select,
    button('−', () => viewpoint.zoomBy(ZOOM_STEP), { 'aria-label': 'Zoom out' }),
    button('+', () => viewpoint.zoomBy(1 / ZOOM_STEP), { 'aria-label': 'Zoom in' }),
  )
}

export function zoomWithWheel(stage: HTMLElement, viewpoint: Viewpoint): void {
  const zoom = (event: WheelEvent): void => {
    // Where the page itself scrolls, the wheel belongs to it.
    if (document.body.offsetHeight <= innerHeight + 1) viewpoint.zoomBy(Math.exp(event.deltaY / 600))
  }
  stage.addEventListener('wheel', zoom, { passive: true })
}

/** Points out entities beyond the arena, which nobody would otherwise know were there. */
export function farEntitiesPrompt({ room, pilot }: DemoNode, viewpoint: Viewpoint): HTMLElement {
  const text = element('span')
  const prompt = element(
    'div',
    { class: 'overlay row' },
    text,
    button('Frame them', () => viewpoint.lookAt('everything')),
  )
  const rangeOf = ({ position }: Entity): number => Math.hypot(position.x, position.y, position.z)

  refreshWhileVisible(() => {
    const ranges = [...room.replicas.values()].filter(isForeign).map(rangeOf)
    const farthestM = ranges.reduce((a, b) => Math.max(a, b), 0)
    prompt.hidden = farthestM < ARENA_RADIUS_M || viewpoint.subject !== pilot.craft
    setText(
      text,
      `${formatCount(ranges.length, 'other entity', 'other entities')}, up to ${formatLength(farthestM)} away`,
    )
  }, 500)
  return prompt
}
