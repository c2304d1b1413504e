import type { Room } from 'reckon-mesh'

export function showStatus(text: string): void {
  const status = document.querySelector('[role=status]')
  if (status && status.textContent !== text) status.textContent = text
}

/** Throws the error on, because an example cannot run without its room. */
export function showJoinFailure(error: Error): never {
  showStatus(`Could not join: ${error.message}`)
  throw error
}

/** A node leaves when its page does, so a page that the Back button brings back has to join again. */
export function rejoinAfterBack(room: Room): void {
  room.on('close', (reason) => {
    if (reason?.code === 'left') addEventListener('pageshow', () => location.reload(), { once: true })
  })
}
