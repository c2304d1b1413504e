import type { Plugin } from 'vite'

const OWN_LOCALE = "new Intl.NumberFormat(domEnv ? nav.language : 'en-US')"

/**
 * As it loads, uPlot makes a number format for `navigator.language`, and throws where that is no language, such as `C`.
 * The inspector formats its own numbers, in English.
 */
export function uplotLocale(): Plugin {
  return {
    name: 'uplot-locale',
    transform(code, id) {
      if (!id.endsWith('/uPlot.esm.js')) return undefined
      if (!code.includes(OWN_LOCALE)) this.error('uPlot has changed how it picks a locale')
      return code.replace(OWN_LOCALE, "new Intl.NumberFormat('en')")
    },
  }
}
