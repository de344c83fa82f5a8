export { fileSpool } from './file-spool.js';
