// The built library, and the means to measure what a tab would play.
import * as reckon from 'reckon-mesh'
import { joinVoice, placeVoice, placeVoices } from 'reckon-mesh/voice'
import { AudioListener } from 'three'

/** Every connection and audio element that the page has made. */
const connections = []
const elements = []
const recording = (list, Class) =>
  new Proxy(Class, { construct: (_, args) => list[list.push(new Class(...args)) - 1] })
window.RTCPeerConnection = recording(connections, RTCPeerConnection)
window.Audio = recording(elements, Audio)

/** Unprocessed, since noise suppression would take a steady tone for noise. */
const microphone = () =>
  navigator.mediaDevices.getUserMedia({
    audio: { echoCancellation: false, noiseSuppression: false, autoGainControl: false },
  })

/** Returns a function that reads a node's left and right amplitude, and its strongest pitch. */
function measure(node) {
  const splitter = node.connect(new ChannelSplitterNode(node.context, { numberOfOutputs: 2 }))
  const analysers = [0, 1].map((side) =>
    splitter.connect(new AnalyserNode(node.context, { fftSize: 4096, smoothingTimeConstant: 0 }), side),
  )
  return () => {
    const samples = new Float32Array(4096)
    const [left, right] = analysers.map((analyser) => {
      analyser.getFloatTimeDomainData(samples)
      return Math.max(...samples)
    })
    const spectrum = new Float32Array(2048)
    analysers[0].getFloatFrequencyData(spectrum)
    return {
      left,
      right,
      pitchHz: (spectrum.indexOf(Math.max(...spectrum)) * node.context.sampleRate) / 4096,
    }
  }
}

let context
const meters = new Map()

/** What the elements that are audibly playing hold. */
function heard() {
  context ??= new AudioContext()
  const audible = elements.filter(({ srcObject, paused, muted }) => srcObject && !paused && !muted)
  return audible.map(({ srcObject }) => {
    if (!meters.has(srcObject)) meters.set(srcObject, measure(context.createMediaStreamSource(srcObject)))
    return meters.get(srcObject)()
  })
}

Object.assign(window, {
  reckon,
  joinVoice,
  placeVoice,
  placeVoices,
  AudioListener,
  connections,
  microphone,
  measure,
  heard,
})
