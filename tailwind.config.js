// Colours are named for their use. views/css/theme.css gives each a light and a dark value.
const uses = ['canvas', 'surface', 'sunken', 'line', 'edge', 'ink', 'muted', 'accent', 'good', 'warn', 'bad'];

export default {
  content: ['./views/**/*.templ'],
  theme: {
    extend: {
      colors: Object.fromEntries(uses.map((use) => [use, `var(--${use})`])),
      fontFamily: { sans: ['Inter', 'system-ui', 'sans-serif'] },
      fontSize: { sm: ['0.8125rem', '1.25rem'], base: ['0.875rem', '1.375rem'] },
    },
  },
};
