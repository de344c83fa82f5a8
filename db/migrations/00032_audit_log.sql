-- +goose Up

-- The first 36 characters of a change's id now name its save. Until now a save was known only by its changes, which have one
-- time, author and subject, and come in order of field.
WITH marked AS (
    SELECT id, org_id, area, changed_at, changed_by, subject,
        CASE WHEN field > LAG(field) OVER (PARTITION BY org_id, area, changed_at, changed_by, subject ORDER BY id)
            THEN NULL ELSE id END AS first_id
    FROM changes
), saves AS (
    SELECT id, MAX(first_id) OVER (PARTITION BY org_id, area, changed_at, changed_by, subject ORDER BY id) AS save_id
    FROM marked
)
UPDATE changes SET id = saves.save_id || '.' || saves.id FROM saves WHERE saves.id = changes.id AND saves.id <> saves.save_id;

UPDATE changes SET area = 'corrections' WHERE area = 'sandboxes' AND subject LIKE 'Sandbox %';

DROP INDEX changes_by_time;
CREATE INDEX changes_by_area ON changes (org_id, area, changed_at, substr(id, 1, 36));
-- With the area and the author, a filter that matches little scans only this.
CREATE INDEX changes_by_time ON changes (org_id, changed_at, substr(id, 1, 36), area, changed_by);
