// What makes the pages livelier. Every page works without it.

import "./search.js";
import "./forms.js";
import "./matches.js";
import "./keys.js";
