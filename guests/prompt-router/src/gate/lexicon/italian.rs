//! Italian words by class. Borrowed words such as "subagent" come from the English list.

use super::List;
use super::Word::*;

#[rustfmt::skip]
pub const WORDS: List = &[
    (Subagent, "subagente sub_agente sottoagente sotto_agente agente_figlio agente_secondario"),
    (Subagents, "subagenti sub_agenti sottoagenti sotto_agenti agenti_figli agenti_secondari"),
    (Agent, "agente"),
    (Agents, "agenti"),
    (Helper, "parallelo paralleli in_parallelo separato separati distinti diversi \
        indipendente indipendenti dedicato dedicati specializzato specializzati \
        revisore esploratore in_background"),
    (Unrelated, "viaggio viaggi immobiliare immobiliari commercio commerciale commerciali \
        assicurativo vendita vendite cliente clienti provvigioni monitoraggio \
        simulazione atmosferici chimici"),
    (Artefact, "configurazione impostazione impostazioni funzione funzionalita opzione comando \
        sintassi marcatore direttiva definizione classe campo modulo cartella supporto \
        modalita limite gestione parola prefisso tabella pagina"),
    (Text, "passi_per_riprodurre caso_di_test regola regole riga frase testo \
        documentazione guida messaggio commento esempio titolo descrizione sezione \
        paragrafo articolo stringa"),
    (Trouble, "problema problemi errore errori anomalia"),
    (A, "un uno una"),
    (Another, "un_altro un_altra un_secondo un_terzo l_altro"),
    (The, "il lo la i gli le l questo questa questi queste quest quel quello quella tuo \
        tuoi mio miei entrambi"),
    (Several, "dei degli delle alcuni qualche piu vari molti tanti tutti alcun quanti_vuoi"),
    (Further, "altri ulteriori annidati"),
    (Fewer, "meno"),
    (Each, "ogni ciascun ciascuno ciascuna ognuno"),
    (AtMost, "al_massimo massimo un_massimo_di fino_a non_piu_di al_piu non_oltre limitati_a"),
    (MoreThan, "piu_di"),
    (It, "tutto"),
    (Use, "usa utilizza lancia avvia spawna attiva impiega coinvolgi sfrutta chiama \
        invoca apri istanzia incarica usiamo lanciamo utilizziamo avviamo usate \
        lanciate usane lanciane fai_partire fai_girare fai_uso serviti avvaliti metti vai_con \
        vai_pure_con usa_quanti usa_pure_quanti prendi"),
    (ToUse, "usare utilizzare lanciare avviare spawnare attivare impiegare coinvolgere \
        sfruttare chiamare invocare aprire usi utilizzi lanci avvii usassi utilizzassi \
        lanciassi usarne far_partire servirti avvalerti"),
    (Using, "usando utilizzando lanciando avviando sfruttando impiegando coinvolgendo"),
    (Cause, "fai fa far fare fallo falla falli fatti farti farlo lascia lasciare facciamo"),
    (Hand, "affida affidare affidalo affidala affidati assegna assegnare assegnalo passa \
        passare passalo dai manda mandare dividi dividere suddividi suddividere \
        distribuisci distribuire spezza parallelizza chiedi chiedere ricorri ricorrere"),
    (Delegate, "delega delegare delegalo delegala delegali delegarlo deleghi delegassi \
        deleghiamo delegando"),
    (Task, "controlla controllare controlli verifica verificare verifichi analizza \
        analizzare analizzi rivedi rivedere riveda revisiona revisionare esamina \
        esaminare esplora esplorare cerca cercare cerchi trova trovare indaga indagare \
        leggi leggere testa testare correggi correggere sistema sistemare risolvi \
        risolvere rifattorizza migra migrare implementa implementare esegui eseguire \
        confronta confrontare riassumi mappa mappare procedi procedere continua lavora \
        lavorare gestisci aggiorna aggiornare valuta converti completa guarda segui \
        lavoro compito analisi ricerca revisione"),
    (Build, "aggiungi aggiungere scrivi scrivere definisci documenta rimuovi togli elimina \
        rinomina modifica inserisci sostituisci cambia configura disabilita progetta \
        genera"),
    (Create, "crea creare"),
    (Say, "dice dicono diceva detto scritto scrive scrivo digito recita riporta spiega \
        spiegami spiegare descrivi traduci suggerisce consiglia risposto chiesto \
        chiede contiene ad_esempio per_esempio"),
    (Please, "per_favore per_piacere per_cortesia perfavore ti_prego sentiti_libero \
        sentiti_libera non_esitare ricordati ricorda assicurati prova vedi_di cerca_di \
        non_dimenticare ti_chiedo"),
    (Suggest, "perche_non che_ne_dici ti_va ti_dispiace proviamo ti_consiglio"),
    (Want, "voglio vorrei preferisco preferirei desidero serve servono servirebbe \
        servirebbero occorre occorrono bisogno ho_bisogno c_e_bisogno piacerebbe \
        necessario necessari"),
    (Allow, "autorizzo permetto consento hai_il_permesso hai_il_mio_permesso do_il_permesso \
        hai_via_libera via_libera"),
    (Can, "puoi potresti potete possiamo potremmo riesci riusciresti"),
    (Should, "devi dovresti dobbiamo dovrai"),
    (Not, "non niente nessun nessuno mai evita evitare smetti basta ne"),
    (Without, "senza invece_di anziche"),
    (Allowed, "consentito consentiti ammessi permesso permessi autorizzato autorizzati \
        va_bene vanno_bene benvenuti libero"),
    (Forbidden, "vietato vietati proibito proibiti"),
    (Filler, "pure anche ora adesso prima infine subito solo soltanto sempre magari ancora \
        qui oggi grazie ciao allora intanto almeno stavolta questa_volta per_ora mi ti \
        ci se_serve se_servono se_necessario se_vuoi se_puoi se_possibile se_utile \
        se_ti_serve nuovo nuovi singolo unico invece di_default"),
    (You, "tu"),
    (I, "io posso devo dovrei potrei uso"),
    (Third, "lui lei loro modello orchestratore utente utenti qualcuno collega si programma"),
    (Is, "sono significa funziona funzionano sembra costa costano consuma consumano \
        succede c_e usano lanciano vuol_dire conviene sarebbe viene vengono puo \
        possono deve devono"),
    (Opinion, "costoso costosi troppo inutile meglio peggio senso"),
    (Past, "ho hai ha abbiamo hanno era erano usato lanciato avviato utilizzato usava \
        usavo stato stati ieri"),
    (Wh, "come cosa che_cosa cos perche quale quali quanto quanti chi dove"),
    (If, "in_futuro un_giorno se qualora nel_caso supponiamo immagina la_prossima_volta"),
    (When, "quando mentre dopo appena siccome"),
    (That, "che"),
    (To, "a ad al allo alla ai agli all da dal dallo dagli dall"),
    (With, "con tramite mediante attraverso tra fra col coi con_l_aiuto_di"),
    (In, "in su nel nello nella nei negli nell sul sullo sulla sui sugli sull"),
    (For, "per"),
    (Of, "di del dello della dell"),
    (About, "riguardo"),
    (And, "e ed poi e_poi"),
    (Or, "o oppure"),
    (But, "ma pero quindi percio altrimenti dunque"),
    (Correction, "anzi aspetta ripensandoci ci_ho_ripensato scusa ho_cambiato_idea"),
    (Retract, "lascia_stare lascia_perdere come_non_detto"),
    (Yourself, "fallo_tu fai_tu fai_da_solo fallo_da_solo fai_tutto_tu fai_tutto_da_solo"),
    (Number(2), "due un_paio un_paio_di una_coppia_di"),
    (Number(3), "tre"),
    (Number(4), "quattro"),
    (Number(5), "cinque"),
    (Number(6), "sei"),
    (Number(7), "sette"),
    (Number(8), "otto"),
    (Number(9), "nove"),
    (Number(10), "dieci"),
    (Number(12), "dodici"),
    (Number(20), "venti"),
];
