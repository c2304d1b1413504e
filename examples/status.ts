export function showStatus(text: string): void {
  const status = document.querySelector('[role=status]')
  if (status && status.textContent !== text) status.textContent = text
}

/** Throws the error on, because an example cannot run without its room. */
export function showJoinFailure(error: Error): never {
  showStatus(`Could not join: ${error.message}`)
  throw error
}
