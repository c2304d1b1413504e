import { playerKeyOfTab } from 'reckon-mesh'
import { randomName } from '../node/names.js'
import { query, roomName } from './address.js'
import { element } from './dom.js'

const MAX_NAME_LENGTH = 64

/** Who this tab is. The key lasts through a reload, and so do the name that comes from it and the world in the storage. */
export function visitor(): { name: string; playerKey: string; storage: Storage } {
  const playerKey = playerKeyOfTab()
  return {
    name: query.get('name')?.slice(0, MAX_NAME_LENGTH) || randomName(playerKey),
    playerKey,
    storage: sessionStorage,
  }
}

/** For the header. The tab's title says it too, since a narrow header has no room for it. */
export function whereabouts(name: string): HTMLElement {
  document.title = `${name} · ${document.title}`
  return element('span', { class: 'whereabouts hint' }, `${name} in room “${roomName}”`)
}
