import { type ListedRoom, listRooms } from 'reckon-mesh'
import { demoRoot, type Page, pageUrl, roomName } from '../common/address.js'
import { button, element } from '../common/dom.js'

/** A button for the header. It opens the link that invites others to this room, and the list of rooms. */
export function lobbyMenu(view: Page, ownName: string): HTMLElement[] {
  const list = element('ul', { 'aria-label': 'Rooms' })
  const status = element('p', { class: 'hint', role: 'status' })
  const more = button('Show more', () => void load(next), { hidden: true })
  let next: string | undefined

  async function load(after?: string): Promise<void> {
    try {
      const page = await listRooms({ url: demoRoot(view), after })
      if (!after) list.replaceChildren()
      // Other views and programs list their rooms on the same server.
      const rooms = page.rooms.filter(({ data }) => data === view)
      list.append(...rooms.toSorted(busiestFirst).map((room) => roomRow(view, room)))
      next = page.next
      more.hidden = !next
      status.textContent = list.children.length > 0 ? '' : 'No room is listed.'
    } catch (error) {
      status.textContent = `Could not list the rooms: ${(error as Error).message}`
    }
  }

  const panel = element(
    'div',
    { id: 'lobby', class: 'lobby', popover: true },
    element('p', { class: 'hint' }, `You are ${ownName}.`),
    element('h2', {}, 'Invite someone'),
    inviteRow(view),
    element('h2', {}, 'Rooms on this server'),
    list,
    status,
    more,
    newRoomForm(view),
  )
  panel.addEventListener('toggle', () => panel.matches(':popover-open') && void load())
  return [element('button', { type: 'button', popovertarget: 'lobby' }, 'Rooms'), panel]
}

function addressOf(view: Page, name: string): string {
  const url = pageUrl(view, view)
  url.searchParams.set('room', name)
  return url.href
}

function busiestFirst(a: ListedRoom, b: ListedRoom): number {
  return b.players - a.players || a.name.localeCompare(b.name)
}

function roomRow(view: Page, { name: listedName, players, maxPlayers, locked }: ListedRoom): HTMLElement {
  // Each view but the arena has a room to itself, named `NAME/view`.
  const name = view === 'arena' ? listedName : listedName.replace(new RegExp(`/${view}$`), '')
  const isHere = name === roomName
  const notes = [isHere && 'you are here', locked && 'password', `${players} of ${maxPlayers}`].filter(
    Boolean,
  )
  const label = [
    element('span', { class: 'name' }, name),
    element('span', { class: 'hint' }, notes.join(' · ')),
  ]
  return element(
    'li',
    {},
    element('a', { href: addressOf(view, name), 'aria-current': isHere && 'true' }, ...label),
  )
}

function inviteRow(view: Page): HTMLElement {
  const link = element('input', {
    type: 'text',
    readonly: true,
    value: addressOf(view, roomName),
    'aria-label': 'Invite link',
  })
  const copy = button('Copy', async () => {
    link.select()
    // A page that is not on HTTPS has no clipboard, and leaves the link selected.
    await navigator.clipboard?.writeText(link.value).then(
      () => copy.replaceChildren('Copied'),
      () => {},
    )
  })
  return element('div', { class: 'row' }, link, copy)
}

function newRoomForm(view: Page): HTMLElement {
  const name = {
    type: 'text',
    name: 'room',
    placeholder: 'Name of a new room',
    'aria-label': 'Name of a new room',
  }
  return element(
    'form',
    { class: 'row', action: pageUrl(view, view).href },
    element('input', { ...name, required: true, maxlength: 100, autocomplete: 'off' }),
    element('button', {}, 'Open'),
  )
}
