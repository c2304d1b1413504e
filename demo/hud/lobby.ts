import { type ListedRoom, listRooms } from 'reckon-mesh'
import { demoRoot, pageUrl, roomName } from '../common/address.js'
import { button, element } from '../common/dom.js'

/** A button for the header. It opens the link that invites others to this room, and the list of rooms. */
export function lobbyMenu(): HTMLElement[] {
  const list = element('ul', { 'aria-label': 'Rooms' })
  const status = element('p', { class: 'hint', role: 'status' })
  const more = button('Show more', () => void load(next), { hidden: true })
  let next: string | undefined

  async function load(after?: string): Promise<void> {
    try {
      const page = await listRooms({ url: demoRoot('arena'), after })
      if (!after) list.replaceChildren()
      list.append(...page.rooms.filter(isArena).toSorted(busiestFirst).map(roomRow))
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
    element('h2', {}, 'Invite someone'),
    inviteRow(),
    element('h2', {}, 'Rooms on this server'),
    list,
    status,
    more,
    newRoomForm(),
  )
  panel.addEventListener('toggle', () => panel.matches(':popover-open') && void load())
  return [element('button', { type: 'button', popovertarget: 'lobby' }, 'Rooms'), panel]
}

function addressOf(name: string): string {
  const url = pageUrl('arena', 'arena')
  url.searchParams.set('room', name)
  return url.href
}

/** Other programs may list rooms on the same server. */
function isArena({ data }: ListedRoom): boolean {
  return data === 'arena'
}

function busiestFirst(a: ListedRoom, b: ListedRoom): number {
  return b.players - a.players || a.name.localeCompare(b.name)
}

function roomRow({ name, players, maxPlayers, locked }: ListedRoom): HTMLElement {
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
    element('a', { href: addressOf(name), 'aria-current': isHere && 'true' }, ...label),
  )
}

function inviteRow(): HTMLElement {
  const link = element('input', {
    type: 'text',
    readonly: true,
    value: addressOf(roomName),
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

function newRoomForm(): HTMLElement {
  const name = {
    type: 'text',
    name: 'room',
    placeholder: 'Name of a new room',
    'aria-label': 'Name of a new room',
  }
  return element(
    'form',
    { class: 'row', action: demoRoot('arena').href },
    element('input', { ...name, required: true, maxlength: 100, autocomplete: 'off' }),
    element('button', {}, 'Open'),
  )
}
