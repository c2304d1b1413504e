import type { Voice } from 'reckon-mesh/voice'
import { button, element, refreshWhileVisible, setText } from '../common/dom.js'
import { showNotice } from '../common/notice.js'

const REFRESH_MS = 100

/** Off until it is pressed. Turning it off gives the device back, so the browser's own recording mark goes too. */
export function microphoneButton(voice: Voice, stage: HTMLElement): HTMLElement {
  const control = element(
    'button',
    { type: 'button', class: 'microphone', 'aria-label': 'Microphone' },
    element('span', { class: 'icon' }),
  )
  const words = control.appendChild(element('span', { class: 'words' }))
  let isAsking = false
  let notice: HTMLElement | undefined

  function show(): void {
    control.setAttribute('aria-pressed', String(!voice.muted))
    control.classList.toggle('speaking', voice.speaking)
    setText(words, isAsking ? 'Asking…' : voice.muted ? 'Microphone off' : 'Microphone on')
  }

  function turnOff(): void {
    // Muting keeps the calls, so that the next press is heard at once.
    voice.muted = true
    for (const track of voice.stream?.getTracks() ?? []) track.stop()
  }

  async function turnOn(): Promise<void> {
    notice?.remove()
    isAsking = true
    try {
      const stream = await navigator.mediaDevices.getUserMedia({ audio: true })
      voice.stream = stream
      voice.muted = false
    } catch (error) {
      const dismiss = button('Dismiss', () => notice?.remove())
      notice = showNotice(stage, 'The microphone stays off.', explainRefusal(error), dismiss)
    }
    isAsking = false
  }

  // It ends by itself when the device is unplugged, or the permission is taken back.
  voice.on('microphone', (state) => state === 'ended' && turnOff())
  control.addEventListener('click', () => {
    if (!voice.muted) turnOff()
    else if (!isAsking) void turnOn()
    show()
  })
  refreshWhileVisible(show, REFRESH_MS)
  return control
}

function explainRefusal(error: unknown): string {
  if (!isSecureContext) return 'Browsers offer it only over HTTPS, or on localhost. You can still listen.'
  const name = error instanceof Error ? error.name : ''
  if (name === 'NotAllowedError') return 'Allow it for this page, beside the address bar, and press again.'
  if (name === 'NotFoundError') return 'This device has none. You can still listen.'
  return 'It could not be opened. Another program may be using it.'
}

/** Says why somebody cannot be heard, and is hidden while all is well. */
export function voiceTrouble(voice: Voice): HTMLElement {
  const line = element('p', { class: 'overlay voice-trouble', role: 'status' })
  refreshWhileVisible(() => {
    const trouble = describeTrouble(voice)
    line.hidden = trouble === undefined
    setText(line, trouble ?? '')
  }, 5 * REFRESH_MS)
  return line
}

function describeTrouble(voice: Voice): string | undefined {
  if (voice.needsGesture) return 'Click or tap anywhere to hear the others.'
  const [first, ...rest] = [...voice.peers.values()].filter(({ state }) => state === 'failed')
  if (!first) return undefined
  const others = rest.length > 0 ? ` and ${rest.length} more` : ''
  return `No voice with ${first.peer.name || 'somebody'}${others}: ${first.reason}.`
}
