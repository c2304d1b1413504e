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

/** Says when the server is lost, and takes that back when it returns. Returns a function that stops. */
export function showServerTrouble(room: Room): () => void {
  const warning = document.createElement('p')
  warning.role = 'alert'
  warning.textContent = 'Lost the server. Direct links play on, but nobody can join until it is back.'
  return room.on('server', (state) => {
    if (state === 'lost') document.body.append(warning)
    if (state === 'connected') warning.remove()
  })
}

/** A node leaves when its page does, so a page that the Back button brings back has to join again. */
export function rejoinAfterBack(room: Room): void {
  room.on('close', (reason) => {
    if (reason?.code === 'left') addEventListener('pageshow', () => location.reload(), { once: true })
  })
}
