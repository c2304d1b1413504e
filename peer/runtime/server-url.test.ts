import { expect, test } from 'vitest'
import { signalingUrls } from './server-url.js'

test.each([
  [undefined, 'http://host:8080/', 'http://host:8080/socket.io/'],
  [
    undefined,
    'https://host/game/index.html?room=a#b',
    'https://host/game/socket.io/ https://host/socket.io/',
  ],
  ['/', 'https://host/levels/one.html', 'https://host/socket.io/'],
  ['..', 'https://host/game/physics/', 'https://host/game/socket.io/'],
  ['https://other/game', 'https://host/', 'https://other/game/socket.io/'],
  ['http://host:1/game/?room=a', undefined, 'http://host:1/game/socket.io/'],
  [new URL('wss://host'), undefined, 'wss://host/socket.io/'],
])('url %s on the page %s is %s', (url, pageUrl, expected) => {
  expect(signalingUrls(url, pageUrl).join(' ')).toBe(expected)
})

test.each([
  [undefined, undefined, /url is needed/],
  [undefined, 'file:///game/index.html', /url is needed/],
  ['localhost:8080', undefined, /http or https address.*got 'localhost:8080'/],
  [8080 as never, 'http://host/', /got '8080'/],
])('url %s on the page %s is refused', (url, pageUrl, message) => {
  expect(() => signalingUrls(url, pageUrl)).toThrow(message)
})
