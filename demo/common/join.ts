import { joinRoom, ReckonError, type Room, type RoomOptions } from 'reckon-mesh'
import { demoRoot, type Page, roomName } from './address.js'
import { button, element } from './dom.js'
import { showNotice } from './notice.js'

declare global {
  interface Window {
    /** The page's node, for the console and for tests. */
    room?: Room
  }
}

/**
 * Joins the room named in the address, and says on the stage whatever goes wrong, now or later. After a
 * refusal it waits for the visitor to try again.
 */
export async function joinDemoRoom(page: Page, stage: HTMLElement, options: RoomOptions): Promise<Room> {
  let password: string | undefined
  for (;;) {
    try {
      const room = await joinRoom({ url: demoRoot(page).href, room: roomName, password, ...options })
      reportTrouble(room, stage)
      addEventListener('pageshow', rejoinIfRestored)
      return room
    } catch (error) {
      password = (await askToRetry(stage, error)) ?? password
    }
  }
}

/** A node leaves when its page does, so a page that the Back button brings back has to start again. */
function rejoinIfRestored(event: PageTransitionEvent): void {
  if (event.persisted) location.reload()
}

/** Resolves with the password, if that is what was wrong. */
function askToRetry(stage: HTMLElement, error: unknown): Promise<string | undefined> {
  const code = error instanceof ReckonError ? error.code : undefined
  const password =
    code === 'wrong-password'
      ? element('input', { type: 'password', autocomplete: 'current-password', 'aria-label': 'Password' })
      : undefined
  const form = element('form', { class: 'row' }, password ?? '', element('button', {}, 'Try again'))
  const [title, detail] = explainRefusal(error)
  const notice = showNotice(stage, title, detail, form)

  return new Promise((resolve) => {
    form.addEventListener('submit', (event) => {
      event.preventDefault()
      notice.remove()
      resolve(password?.value)
    })
  })
}

function explainRefusal(error: unknown): [title: string, detail: string] {
  switch (error instanceof ReckonError && error.code) {
    case 'room-full':
      return ['This room is full.', 'Close one of its tabs, or add ?room=another to the address.']
    case 'wrong-password':
      return ['This room needs a password.', 'Ask whoever opened it.']
    case 'server-unreachable':
      return ['The server cannot be reached.', 'Check that it is running.']
    default:
      return ['Could not join the room:', error instanceof Error ? error.message : String(error)]
  }
}

/** One bar for all the nodes of a page. It is above the stage, so it hides nothing. */
const serverBar = element(
  'div',
  { class: 'server-bar', role: 'alert' },
  element(
    'p',
    {},
    element('strong', {}, 'Lost the server.'),
    ' Direct links play on, but nobody can join until it is back.',
  ),
  button('Dismiss', () => serverBar.remove()),
)

function reportTrouble(room: Room, stage: HTMLElement): void {
  let wasConnected = true
  room.on('server', (state) => {
    if (state === 'connected') serverBar.remove()
    else if (state === 'lost' && wasConnected) document.querySelector('main')?.before(serverBar)
    if (state !== 'connecting') wasConnected = state === 'connected'
  })

  let errorNotice: HTMLElement | undefined
  room.on('error', (error) => {
    // The others have long played in another world. This tab's old one is not worth keeping, so theirs replaces it.
    if (error.code === 'other-world') return void room.save({ force: true })
    // A fault of the page's own needs its stack trace.
    if (error.code === 'handler-threw') console.error(error)
    errorNotice?.remove()
    const dismiss = button('Dismiss', () => errorNotice?.remove())
    errorNotice = showNotice(stage, 'The room reports:', error.message, dismiss)
  })
}
