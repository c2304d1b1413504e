import { afterEach, expect, test, vi } from 'vitest'
import { Autoplay } from './autoplay.js'

afterEach(() => vi.unstubAllGlobals())

// Only iOS has this state, so the context and the element are stand-ins.
test.each(['touchend', 'visibilitychange'])(
  'sound that a phone call interrupted starts again at %s',
  (name) => {
    const page = new EventTarget()
    vi.stubGlobal('addEventListener', page.addEventListener.bind(page))
    const context = { state: 'running', resume: async () => Object.assign(context, { state: 'running' }) }
    const element = {
      srcObject: {},
      paused: true,
      play: async () => Object.assign(element, { paused: false }),
    }
    const autoplay = new Autoplay()
    autoplay.run(context)
    autoplay.play(element)
    context.state = 'interrupted'
    element.paused = true
    expect(autoplay.needsGesture).toBe(true)
    page.dispatchEvent(new Event(name))
    expect([context.state, element.paused, autoplay.needsGesture]).toEqual(['running', false, false])
  },
)
